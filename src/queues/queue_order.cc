#include "queues/queue_order.h"

#include <algorithm>

namespace runlens {

bool IsKeptOutOfQueue(const Workload& workload, Time now) {
  if (workload.requeue_at > now || workload.is_deleting()) return true;
  const Condition* reserved = workload.FindCondition("QuotaReserved");
  return !workload.annotations.Get("kueue.x-k8s.io/admission-gated-by").empty() ||
         (reserved != nullptr && reserved->reason == "OnHold");
}

Text QueueOrder::ClusterQueueOf(const Workload& workload) const {
  if (!workload.cluster_queue.empty()) return workload.cluster_queue;
  const auto* local = snapshot_->Find<LocalQueue>(workload.ns, workload.local_queue);
  return local == nullptr ? Text() : local->cluster_queue;
}

std::span<const LocalQueue* const> QueueOrder::LocalQueuesOf(const Text& cluster_queue) {
  if (!local_queues_) {
    local_queues_.emplace();
    for (const LocalQueue* local : snapshot_->All<LocalQueue>())
      (*local_queues_)[local->cluster_queue].push_back(local);
  }
  return (*local_queues_)[cluster_queue];
}

std::span<const QueueEntry> QueueOrder::Pending(const Text& cluster_queue) {
  const auto [known, is_new] = pending_.try_emplace(cluster_queue);
  std::vector<QueueEntry>& order = known->second;
  if (!is_new) return order;
  for (const LocalQueue* local : LocalQueuesOf(cluster_queue)) {
    if (local->state.is_stopped()) continue;
    const auto sorted_so_far = std::ssize(order);
    for (const QueueEntry& entry : snapshot_->PendingIn(local->ns, local->name)) {
      if (!IsKeptOutOfQueue(*entry.workload, snapshot_->now())) order.push_back(entry);
    }
    std::inplace_merge(order.begin(), order.begin() + sorted_so_far, order.end());
  }
  return order;
}

bool QueueOrder::SeesAllOf(const Text& cluster_queue) {
  const auto [known, is_new] = sees_all_.try_emplace(cluster_queue);
  if (is_new) {
    const auto was_read = [&](const LocalQueue* local) { return snapshot_->WasRead(Kind::kWorkload, local->ns); };
    known->second =
        snapshot_->WasRead(Kind::kLocalQueue) && std::ranges::all_of(LocalQueuesOf(cluster_queue), was_read);
  }
  return known->second;
}

std::optional<std::size_t> QueueOrder::PositionOf(const Workload& workload) {
  if (!workload.is_pending() || !SeesAllOf(ClusterQueueOf(workload))) return std::nullopt;
  const std::span<const QueueEntry> order = Pending(ClusterQueueOf(workload));
  const auto place = std::lower_bound(order.begin(), order.end(), QueueEntry::Pending(workload));
  if (place == order.end() || place->workload != &workload) return std::nullopt;
  return place - order.begin();
}

}  // namespace runlens
