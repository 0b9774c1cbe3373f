#include "diagnose/failed/node_clock.h"

#include <algorithm>

namespace runlens {
namespace {

// Times have whole seconds, and the control plane's own machines differ a little.
constexpr Duration kVisibleError = 3s;
// A kubelet takes a pod on at once, unless it is busy or restarting.
constexpr Duration kSlowKubelet = 30s;

// The earliest time in the pod's status that its node wrote.
Time FirstTimeByNode(const Pod& pod) {
  Time first = IsSet(pod.started_at) ? pod.started_at : Time::max();
  for (const ContainerStatus& status : pod.statuses) {
    for (const Time at : {status.state.started_at, status.previous.started_at}) {
      if (IsSet(at)) first = std::min(first, at);
    }
  }
  return first;
}

// A Job that announces its failure with FailureTarget is marked Failed only once all its pods have exited.
Time LatestPossibleExit(const Run& run, const Pod& pod, Time now) {
  for (const OwnerPtr& owner : run.owners) {
    if (pod.owner() == nullptr || pod.owner()->uid != owner->uid) continue;
    const Condition* failed = owner->TrueCondition("Failed");
    if (failed != nullptr && IsSet(failed->changed_at) && owner->TrueCondition("FailureTarget") != nullptr)
      return failed->changed_at;
  }
  return now;
}

}  // namespace

Duration NodeClockError(const Run& run, const Pod& pod, const ContainerState& exit, Time now) {
  const Time first_by_node = FirstTimeByNode(pod);
  // A kubelet can date the binding again, later, so only a start before the pod's creation is proof.
  if (first_by_node < pod.created_at - kVisibleError) return first_by_node - std::max(pod.created_at, pod.bound_at);
  if (IsSet(pod.bound_at) && pod.started_at > pod.bound_at + kSlowKubelet) return pod.started_at - pod.bound_at;
  const Duration too_late = exit.finished_at - LatestPossibleExit(run, pod, now);
  return too_late > kVisibleError ? too_late : Duration::zero();
}

}  // namespace runlens
