#include "queues/queue_order.h"

#include <algorithm>
#include <iterator>

namespace runlens {

namespace {

std::size_t CountBefore(std::span<const QueueEntry> line, const QueueEntry& entry) {
  return std::lower_bound(line.begin(), line.end(), entry) - line.begin();
}

}  // namespace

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

const std::vector<QueueOrder::Feeder>& QueueOrder::FeedersOf(const Text& cluster_queue) {
  const auto [known, is_new] = feeders_.try_emplace(cluster_queue);
  if (!is_new) return known->second;
  for (const LocalQueue* local : LocalQueuesOf(cluster_queue)) {
    const std::span<const QueueEntry> pending = snapshot_->PendingIn(local->ns, local->name);
    if (pending.empty() || local->state.is_stopped()) continue;
    Feeder& feeder = known->second.emplace_back(Feeder{pending, {}});
    for (const QueueEntry& entry : snapshot_->EverKeptOutOf(local->ns, local->name)) {
      if (IsKeptOutOfQueue(*entry.workload, snapshot_->now())) feeder.kept_out.push_back(entry);
    }
  }
  return known->second;
}

std::span<const QueueEntry> QueueOrder::Pending(const Text& cluster_queue) {
  const auto [known, is_new] = pending_.try_emplace(cluster_queue);
  std::vector<QueueEntry>& order = known->second;
  if (!is_new) return order;
  for (const auto& [pending, kept_out] : FeedersOf(cluster_queue)) {
    const auto sorted_so_far = std::ssize(order);
    std::set_difference(pending.begin(), pending.end(), kept_out.begin(), kept_out.end(), std::back_inserter(order));
    std::inplace_merge(order.begin(), order.begin() + sorted_so_far, order.end());
  }
  return order;
}

std::size_t QueueOrder::CountPending(const Text& cluster_queue) {
  std::size_t count = 0;
  for (const auto& [pending, kept_out] : FeedersOf(cluster_queue)) count += pending.size() - kept_out.size();
  return count;
}

const Workload* QueueOrder::HeadOf(const Text& cluster_queue) {
  const QueueEntry* head = nullptr;
  for (const auto& [pending, kept_out] : FeedersOf(cluster_queue)) {
    const auto first = std::ranges::mismatch(pending, kept_out, {}, &QueueEntry::workload, &QueueEntry::workload).in1;
    if (first != pending.end() && (head == nullptr || *first < *head)) head = &*first;
  }
  return head == nullptr ? nullptr : head->workload;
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
  if (!workload.is_pending() || IsKeptOutOfQueue(workload, snapshot_->now())) return std::nullopt;
  const Text cluster_queue = ClusterQueueOf(workload);
  if (!SeesAllOf(cluster_queue)) return std::nullopt;
  const QueueEntry entry = QueueEntry::Pending(workload);
  std::size_t ahead = 0;
  bool is_in_line = false;
  for (const auto& [pending, kept_out] : FeedersOf(cluster_queue)) {
    const std::size_t place = CountBefore(pending, entry);
    is_in_line |= place < pending.size() && pending[place].workload == &workload;
    ahead += place - CountBefore(kept_out, entry);
  }
  return is_in_line ? std::optional(ahead) : std::nullopt;
}

}  // namespace runlens
