#include "inventory/queue_entry.h"

namespace runlens {

QueueEntry QueueEntry::Pending(const Workload& workload) {
  // These evictions send it to the back; a preempted Workload keeps its place.
  const Condition* evicted = workload.TrueCondition("Evicted");
  const bool starts_over =
      evicted != nullptr && (evicted->reason == "PodsReadyTimeout" || evicted->reason == "AdmissionCheck");
  return {workload.priority, starts_over ? evicted->changed_at : workload.created_at, &workload};
}

QueueEntry QueueEntry::Since(const Workload& workload, std::string_view condition) {
  const Condition* found = workload.TrueCondition(condition);
  return {0, found == nullptr ? workload.created_at : found->changed_at, &workload};
}

bool QueueEntry::operator<(const QueueEntry& other) const {
  if (priority != other.priority) return priority > other.priority;
  if (since != other.since) return since < other.since;
  return workload->uid < other.workload->uid;
}

bool IsKeptOutOfQueue(const Workload& workload, Time now) {
  if (workload.requeue_at > now || workload.is_deleting()) return true;
  const Condition* requeued = workload.FindCondition("Requeued");
  if (requeued != nullptr && !requeued->is_true() &&
      (requeued->reason == "Inadmissible" || requeued->reason == "DRAResourcesUnresolved"))
    return true;
  const Condition* reserved = workload.FindCondition("QuotaReserved");
  return !workload.annotations.Get("kueue.x-k8s.io/admission-gated-by").empty() ||
         (reserved != nullptr && reserved->reason == "OnHold");
}

}  // namespace runlens
