#include "operations/read_runs.h"

#include <algorithm>

#include "base/strings.h"

namespace runlens {
namespace {

void AddKindsThatHoldUp(const Run& run, std::vector<Kind>& kinds) {
  if (run.lifecycle != Lifecycle::kWaiting) return;
  const auto add = [&](Kind kind) {
    if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  };
  if (std::ranges::any_of(run.workloads, &Workload::is_pending)) {
    add(Kind::kWorkload);
    add(Kind::kLocalQueue);
  }
  const auto is_unscheduled = [](const RunPod& member) {
    return member.health == PodHealth::kUnbound && member.pod->spec->scheduling_gates.empty();
  };
  if (std::ranges::any_of(run.pods, is_unscheduled)) add(Kind::kPod);
}

}  // namespace

void ReadRuns(Services& services, const RunFilter& filter, const std::stop_token& stop) {
  Cluster& cluster = services.cluster;
  if (cluster.IsWatching()) return;
  cluster.Fetch(RunKinds(), filter.scope(), stop);
  std::vector<Kind> wider;
  cluster.TakeSnapshot().ForEachRun([&](const RunPtr& run) {
    if (filter.MayMatch(*run)) AddKindsThatHoldUp(*run, wider);
    return true;
  });
  cluster.Fetch(wider, Scope(), stop);
}

std::vector<Parameter> OneRunParameters() {
  return {
      {.name = "run_id",
       .help = "The run: its id (namespace/kind/name), kind/name, name or UID, or the name of one of its pods or "
               "Workloads.",
       .required = true},
      {.name = "namespace", .help = "Where to look for a name."},
  };
}

Result<FoundRun> ReadRun(Services& services, const Request& request, std::span<const Kind> kinds) {
  Cluster& cluster = services.cluster;
  const std::string_view wanted = request.arguments.Get("run_id");
  const Scope asked = cluster.ScopeOf(request.arguments.Get("namespace"));
  const std::vector<std::string_view> parts = Split(wanted, '/');
  const auto find_in = [&](const Scope& scope) -> Result<FoundRun> {
    cluster.Fetch(kinds, scope, request.stop);
    const Snapshot snapshot = cluster.TakeSnapshot();
    Result<FoundRun> found = FindRun(snapshot, wanted, asked);
    if (found || found.error().code != Code::kNotFound) return found;
    RETURN_IF_ERROR(cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, scope));
    // It may well exist in what could not be read.
    const std::vector<std::string> gaps = cluster.Gaps(snapshot, kKindsThatMakeRuns, scope);
    return gaps.empty() ? found : Fail(Code::kNotFound, "{} ({})", found.error().message, gaps.front());
  };
  Result<FoundRun> found = find_in(parts.size() > 2 ? Scope(parts.front()) : asked);
  if (found || found.error().code != Code::kNotFound || parts.size() > 2 || cluster.IsWatching()) return found;
  // A UID, or "namespace/name", can be anywhere; and so can the run that the user meant.
  Result<FoundRun> anywhere = find_in(Scope());
  return anywhere || anywhere.error().code == Code::kNotFound ? anywhere : found;
}

RunPtr Refreshed(const RunPtr& run, const Snapshot& snapshot) {
  for (const RunPtr& namesake : snapshot.RunsNamed(run->name)) {
    if (namesake->uid == run->uid) return namesake;
  }
  return run;
}

void ReadWhatHoldsUp(Services& services, const Run& run, const std::stop_token& stop) {
  std::vector<Kind> wider;
  AddKindsThatHoldUp(run, wider);
  services.cluster.Fetch(wider, Scope(), stop);
}

}  // namespace runlens
