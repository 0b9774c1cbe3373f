#include "inventory/waiting_since.h"

#include <algorithm>

namespace runlens {

Time WaitingSince(const Workload& workload) {
  Time since = workload.created_at;
  for (const std::string_view type : {"Evicted", "Requeued"}) {
    if (const Condition* condition = workload.TrueCondition(type)) since = std::max(since, condition->changed_at);
  }
  return since;
}

Time WaitingSince(const Run& run) {
  Time since = run.created_at;
  bool is_queued = false;
  for (const WorkloadPtr& workload : run.workloads) {
    if (workload->is_finished()) continue;
    is_queued = true;
    since = std::max(since, WaitingSince(*workload));
  }
  const Condition* suspended = is_queued || run.root == nullptr ? nullptr : run.root->TrueCondition("Suspended");
  if (suspended != nullptr) since = std::max(since, suspended->changed_at);
  Time oldest_unbound = Time::max();
  bool has_run = false;
  for (const RunPod& member : run.pods) {
    has_run |= !member.pod->node.empty();
    if (member.is_current && member.pod->node.empty())
      oldest_unbound = std::min(oldest_unbound, member.pod->created_at);
  }
  return (has_run || !is_queued) && oldest_unbound != Time::max() ? std::max(since, oldest_unbound) : since;
}

}  // namespace runlens
