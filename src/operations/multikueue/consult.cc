#include "operations/multikueue/consult.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "base/text/safe_text.h"
#include "base/text/wording.h"
#include "inventory/multikueue.h"
#include "operations/fleet/answers.h"
#include "operations/multikueue/sides.h"
#include "operations/runs/why_answer.h"
#include "operations/services.h"

namespace runlens {
namespace {

// As many as a MultiKueueConfig can have workers.
constexpr std::size_t kMostCopiesAsked = 20;

// A copy does not say which worker it is on, and a worker's name need not be a context's. So only their numbers
// compare.
void NoteWorkersNotFound(const Run& run, const std::vector<RunPart>& copies, Verdict& verdict) {
  std::set<std::string> named;
  for (const WorkloadPtr& workload : run.workloads) {
    if (workload->is_finished()) continue;
    if (!workload->worker_cluster.empty()) named.insert(workload->worker_cluster.str());
    for (const Text& name : workload->nominated_workers) named.insert(name.str());
  }
  std::set<const Services*> found;
  for (const RunPart& copy : copies) found.insert(copy.side.services);
  if (found.size() >= named.size()) return;
  verdict.errors.push_back(
      fmt::format("its manager names {} ({}), but {} of the other clusters that could be read has a copy of it",
                  Count(std::ssize(named), "worker"), ListInWords({named.begin(), named.end()}, kMostCopiesAsked),
                  found.empty() ? "none" : fmt::format("only {}", found.size())));
}

Step AskThere(const RunPart& copy) {
  return {Step::Program::kRunlens,
          fmt::format("runlens why {} {}", ShellWord(copy.run->id), FlagOf(*copy.side.services))};
}

}  // namespace

std::vector<CopyVerdict> ConsultWorkers(Services& services, const Run& run, const Request& request, Verdict& verdict) {
  // Pods show no sign of MultiKueue between two offers, or under a Kueue that records no nominations.
  const bool may_have_copies =
      IsDelegated(run) || verdict.cause == Cause::kAdmissionCheckPending || verdict.cause == Cause::kWorkerUnavailable;
  if (services.fleet == nullptr || !may_have_copies || IsCopy(run)) return {};
  std::vector<RunPart> copies = FindCopies(services, run, request);
  const std::size_t errors_before = verdict.errors.size();
  NoteWorkersNotFound(run, copies, verdict);
  const bool has_all = verdict.errors.size() == errors_before;
  if (copies.empty()) return {};
  std::ranges::stable_sort(copies, {}, [](const RunPart& copy) { return copy.run->lifecycle; });
  copies.resize(std::min(copies.size(), kMostCopiesAsked));

  std::vector<CopyVerdict> told(copies.size());
  std::vector<std::vector<std::string>> errors(copies.size());
  ForEachInParallel(copies.size(), copies.size(), [&](std::size_t index) {
    const auto& [side, copy] = copies[index];
    const Request there{.caller = request.caller, .stop = request.stop, .visibility = side.visibility};
    WhyAnswer answer = AnswerWhy(*side.services, copy, there, WhyDepth::kCauseOnly);
    told[index] = {side.services->name, answer.run, answer.verdict->cause, answer.verdict->summary.ToString()};
    errors[index] = std::move(answer.errors);
  });

  // The manager's own steps and doubts are about finding the workers.
  std::erase_if(verdict.next_steps, [](const Step& step) {
    return step.lasts == Lasts::kUntilStored && step.program != Step::Program::kKubectl;
  });
  if (has_all) verdict.errors.clear();
  std::vector<Evidence> evidence;
  for (std::size_t index = 0; index < told.size(); ++index) {
    evidence.push_back({Evidence::kWorkload, "In " + told[index].cluster, told[index].summary});
    for (const std::string& error : errors[index])
      verdict.errors.push_back(fmt::format("cluster \"{}\": {}", told[index].cluster, error));
  }
  verdict.evidence.insert(verdict.evidence.begin(), evidence.begin(), evidence.end());
  const auto is_dead_end = [](const CopyVerdict& copy) {
    return IsOffer(*copy.run) && TraitsOf(copy.cause).is_dead_end;
  };
  if (has_all && verdict.cause == Cause::kAdmissionCheckPending && std::ranges::all_of(told, is_dead_end)) {
    verdict.cause = told.front().cause;
    verdict.next_steps.emplace_back("No worker that it is offered to can admit it as it is, so waiting will not help.");
  }
  verdict.next_steps.emplace_back("For a worker's whole answer:");
  for (const RunPart& copy : copies) verdict.next_steps.push_back(AskThere(copy));
  return told;
}

void WriteCopies(JsonWriter& json, const std::vector<CopyVerdict>& copies) {
  if (copies.empty()) return;
  json.Key("copies").BeginArray();
  for (const CopyVerdict& copy : copies) {
    json.BeginObject().Field("cluster", copy.cluster).Field("run_id", copy.run->id);
    json.Field("lifecycle", LifecycleName(copy.run->lifecycle)).FieldOrNull("cause", CauseCode(copy.cause));
    json.Field("summary", copy.summary).EndObject();
  }
  json.EndArray();
}

}  // namespace runlens
