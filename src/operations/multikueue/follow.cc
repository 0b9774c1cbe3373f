#include "operations/multikueue/follow.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/json/json.h"
#include "base/text/wording.h"
#include "inventory/multikueue.h"
#include "operations/fleet/answers.h"
#include "operations/multikueue/sides.h"
#include "operations/runs/named_run.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {
namespace {

RunHolder AskAbout(std::string_view run, Services* worker, const Run& original, const Arguments& arguments) {
  return {worker, WithArgument(WithArgument(arguments, "run_id", run), "namespace", original.ns)};
}

// For logs and GPUs, which only a worker has. `pod` is the one that was asked for, if any.
Result<RunHolder> FollowToPods(std::vector<RunPart> holders, const Run& original, std::string_view pod,
                               const Arguments& arguments) {
  const auto lacks_pod = [&](const RunPart& copy) {
    return std::ranges::none_of(copy.run->pods, [&](const RunPod& member) { return member.pod->name == pod; });
  };
  const bool has_pod = !std::ranges::all_of(holders, lacks_pod);
  if (has_pod) std::erase_if(holders, lacks_pod);
  if (holders.size() == 1) {
    const RunPart& holder = holders.front();
    return AskAbout(has_pod ? pod : std::string_view(holder.run->id), holder.side.services, original, arguments);
  }
  std::vector<std::string> choices;
  choices.reserve(holders.size());
  for (const RunPart& copy : holders)
    choices.push_back(fmt::format("{} {}", copy.run->id, FlagOf(*copy.side.services)));
  return Fail(Code::kAmbiguous, "{} is {} on its MultiKueue workers; choose one: {}", original.id,
              Count(std::ssize(holders), "run"), ListInWords(choices, 10));
}

// The last copy that a worker's history has. A run that was evicted has had several.
std::optional<RunHolder> FollowToHistory(const std::vector<Side>& sides, const Run& original, const Request& request,
                                         bool must_have_failed) {
  const Workload* sent = FindDispatched(original);
  if (sent == nullptr) return std::nullopt;
  const Arguments namesakes(Arguments::Values{{"name", original.name.str()}, {"namespace", original.ns.str()}});
  const auto is_its_workload = [&](const Json& name) { return sent->name == name.string(); };
  Services* worker = nullptr;
  Json last;
  for (const Side& side : sides) {
    const Json page = Invoke(HistoryOperation(), *side.services,
                             {.caller = request.caller, .arguments = namesakes, .stop = request.stop})
                          .and_then([](const Reply& reply) { return ReadAll(*reply, SIZE_MAX); })
                          .and_then(Json::Parse)
                          .value_or(Json());
    for (const Json& record : page["runs"].items()) {
      if (std::ranges::none_of(record["workloads"].items(), is_its_workload) ||
          record["created_at"].number() <= last["created_at"].number())
        continue;
      worker = side.services;
      last = record;
    }
  }
  if (worker == nullptr || (must_have_failed && last["why"].is_null())) return std::nullopt;
  return AskAbout(last["uid"].string(), worker, original, request.arguments);
}

}  // namespace

Result<RunHolder> FollowToWorker(const Operation& operation, Services& services, const Request& request) {
  RunHolder here{&services, request.arguments};
  if (services.fleet == nullptr || !request.arguments.Has("run_id")) return here;
  // The operation itself says best what is refused or missing.
  Request admitted = request;
  const Result<FoundRun> found = services.gate.Admit(AccessOf(request, operation.shows)).and_then([&](Visibility seen) {
    admitted.visibility = std::move(seen);
    return ReadRun(services.cluster, admitted);
  });
  if (!found || !IsDelegated(*found->run)) return here;
  const Run& original = *found->run;

  std::vector<Side> searched;
  std::vector<RunPart> holders = FindCopies(services, original, request, &searched);
  std::erase_if(holders, [](const RunPart& copy) { return !copy.holds_job(); });
  const bool wants_logs = &operation == &LogsOperation();
  if (holders.empty()) {
    const bool asks_for_cause = &operation == &WhyOperation() && original.lifecycle == Lifecycle::kFailed;
    if (!original.final || (!wants_logs && !asks_for_cause)) return here;
    return FollowToHistory(searched, original, request, asks_for_cause).value_or(here);
  }
  if (wants_logs || &operation == &TopOperation()) {
    const std::string_view pod = found->pod == nullptr ? request.arguments.Get("pod") : found->pod->name.view();
    return FollowToPods(std::move(holders), original, pod, request.arguments);
  }
  services.cluster.Fetch({{Kind::kMultiKueueCluster}, {Kind::kMultiKueueConfig}}, request.stop);
  const RunPart& holder = holders.front();
  if (holder.run->id != original.id || HasLostWorker(services.cluster, original)) return here;
  return AskAbout(holder.run->id, holder.side.services, original, request.arguments);
}

void TellManagerOfFailure(Services& services, const Explained& failure) {
  if (services.fleet == nullptr || failure.verdict.cause == Cause::kUnknown || !IsCopy(*failure.run)) return;
  for (Services* peer : services.fleet->PeersOf(services)) {
    const RunPtr original = FindOriginal(*failure.run, peer->cluster.TakeSnapshot());
    if (original == nullptr) continue;
    // Only the cause: the words are for those who may see the worker.
    peer->cluster.diagnoses().StoreCauseOfCopy(*original, failure.verdict.cause);
    peer->changes.Touch(original->id);
  }
}

}  // namespace runlens
