#include "notify/moments.h"

#include <algorithm>

#include "diagnose/run_activity.h"
#include "model/nomad.h"

namespace runlens {
namespace {

Time AdmissionTimeOf(const Run& run) {
  Time latest;
  for (const WorkloadPtr& workload : run.workloads) {
    if (const Condition* admitted = workload->TrueCondition("Admitted"))
      latest = std::max(latest, admitted->changed_at);
  }
  return latest;
}

// Of the pods that were made since `admitted_at`.
Time FirstStartSince(const Run& run, Time admitted_at) {
  Time first;
  for (const RunPod& member : run.pods) {
    // A pod that Kueue held back is older than its admission, but got its node afterwards.
    if (std::max(member.pod->created_at, member.pod->started_at) < admitted_at) continue;
    for (const ContainerStatus& status : member.pod->statuses) {
      const Time at = status.restarts > 0 ? member.pod->started_at : status.state.started_at;
      if (IsSet(at) && (!IsSet(first) || at < first)) first = at;
    }
  }
  return first;
}

// The first of its pods that a scheduler preempted dates it, so that a gang makes one event.
Time PreemptionTimeOf(const Run& run) {
  for (const WorkloadPtr& workload : run.workloads) {
    const Condition* evicted = workload->TrueCondition("Evicted");
    if (evicted != nullptr && evicted->reason == "Preempted") return evicted->changed_at;
  }
  constexpr Duration kSamePreemption = 1min;
  std::vector<Time> times;
  for (const RunPod& member : run.pods) {
    const Condition* target = member.pod->TrueCondition("DisruptionTarget");
    if (target != nullptr && target->reason == "PreemptionByScheduler") times.push_back(target->changed_at);
    const Allocation* allocation = AsAllocation(member.pod.get());
    if (allocation != nullptr && !allocation->preempted_by.empty()) times.push_back(member.pod->last_exit_at());
  }
  std::ranges::sort(times);
  return times.empty() ? Time() : *std::ranges::lower_bound(times, times.back() - kSamePreemption);
}

}  // namespace

std::string SightingName(std::string_view what, const Run& run, Time at) {
  return fmt::format("{} {} {} {}", what, run.ns, run.uid, run.uid == run.id ? ToUnixSeconds(at) : 0);
}

bool HasEnded(const Run& run) {
  const bool is_deleted = run.is_leftover() || (run.root != nullptr && run.root->is_deleting());
  return run.lifecycle == Lifecycle::kEnded && (!is_deleted || run.outcome == Run::Outcome::kSucceeded);
}

std::vector<Sighting> MomentsOf(const RunPtr& run, Time now) {
  std::vector<Sighting> moments;
  const auto add = [&](RunEvent event, Time at, Time turn) {
    if (at < now - kNewsLasts) return;
    const std::string what = fmt::format("{} {}", RunEventName(event), ToUnixSeconds(turn));
    moments.push_back({.event = event, .name = SightingName(what, *run, at), .at = at, .run = run});
  };
  // A server's pods are replaced all the time, which is no new start.
  const Time admitted_at = AdmissionTimeOf(*run);
  const bool is_old_server = RunsForEver(*run) && std::max(run->created_at, admitted_at) < now - kNewsLasts;
  const bool has_lost_admission = !run->workloads.empty() && !IsSet(admitted_at);
  if ((run->lifecycle == Lifecycle::kActive || run->final) && !is_old_server && !has_lost_admission &&
      !run->is_leftover())
    add(RunEvent::kStarted, FirstStartSince(*run, admitted_at), admitted_at);
  const Time preempted_at = PreemptionTimeOf(*run);
  add(RunEvent::kPreempted, preempted_at, preempted_at);
  if (HasEnded(*run)) add(RunEvent::kEnded, run->completed_at, run->final ? Time() : run->completed_at);
  return moments;
}

}  // namespace runlens
