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

std::span<const Workload* const> QueueOrder::ReservedIn(const LocalQueue& queue) {
  const auto [known, is_new] = reserved_.try_emplace(queue.cluster_queue);
  if (is_new) {
    for (const QueueEntry& holder : snapshot_->QuotaHolders(queue.cluster_queue)) {
      const Workload* workload = holder.workload;
      if (!workload->is_admitted()) known->second[{workload->ns, workload->local_queue}].push_back(workload);
    }
  }
  return known->second[{queue.ns, queue.name}];
}

QueueOrder::Line& QueueOrder::LineOf(const Text& cluster_queue) {
  const auto [known, is_new] = lines_.try_emplace(cluster_queue);
  Line& line = known->second;
  if (!is_new) return line;
  for (const LocalQueue* local : LocalQueuesOf(cluster_queue)) {
    const std::span<const QueueEntry> pending = snapshot_->PendingIn(local->ns, local->name);
    if (pending.empty() || local->state.is_stopped()) continue;
    std::vector<QueueEntry>& kept_out = line.feeders.emplace_back(Feeder{pending, {}}).kept_out;
    for (const QueueEntry& entry : snapshot_->EverKeptOutOf(local->ns, local->name)) {
      if (IsKeptOutOfQueue(*entry.workload, snapshot_->now())) kept_out.push_back(entry);
    }
    line.size += pending.size() - kept_out.size();
    const auto first = std::ranges::mismatch(pending, kept_out, {}, &QueueEntry::workload, &QueueEntry::workload).in1;
    if (first != pending.end() && (line.head == nullptr || *first < *line.head)) line.head = &*first;
  }
  return line;
}

std::span<const QueueEntry> QueueOrder::Pending(const Text& cluster_queue) {
  Line& line = LineOf(cluster_queue);
  if (line.merged) return *line.merged;
  std::vector<QueueEntry>& order = line.merged.emplace();
  order.reserve(line.size);
  std::vector<std::ptrdiff_t> ends{0};
  for (const auto& [pending, kept_out] : line.feeders) {
    std::set_difference(pending.begin(), pending.end(), kept_out.begin(), kept_out.end(), std::back_inserter(order));
    ends.push_back(std::ssize(order));
  }
  // In pairs, then pairs of pairs, so that no entry is moved once for each feeder.
  const std::size_t count = line.feeders.size();
  for (std::size_t width = 1; width < count; width *= 2) {
    for (std::size_t i = 0; i + width < count; i += 2 * width) {
      std::inplace_merge(order.begin() + ends[i], order.begin() + ends[i + width],
                         order.begin() + ends[std::min(i + (2 * width), count)]);
    }
  }
  return order;
}

std::size_t QueueOrder::CountPending(const Text& cluster_queue) { return LineOf(cluster_queue).size; }

const Workload* QueueOrder::HeadOf(const Text& cluster_queue) {
  const QueueEntry* head = LineOf(cluster_queue).head;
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
  const auto search = [&](std::span<const QueueEntry> pending, std::span<const QueueEntry> kept_out) {
    const std::size_t place = CountBefore(pending, entry);
    is_in_line |= place < pending.size() && pending[place].workload == &workload;
    ahead += place - CountBefore(kept_out, entry);
  };
  // Once the searches have cost about what merging the feeders does, that is the cheaper way on.
  Line& line = LineOf(cluster_queue);
  line.searches += line.feeders.size();
  if (line.merged || line.searches > line.size) {
    search(Pending(cluster_queue), {});
  } else {
    for (const auto& [pending, kept_out] : line.feeders) search(pending, kept_out);
  }
  return is_in_line ? std::optional(ahead) : std::nullopt;
}

}  // namespace runlens
