#include "queues/queue_order.h"

#include <algorithm>
#include <iterator>

#include "queues/fair_usage.h"
#include "queues/kueue_settings.h"

namespace runlens {

namespace {

std::size_t CountBefore(std::span<const QueueEntry> line, const QueueEntry& entry) {
  return std::lower_bound(line.begin(), line.end(), entry) - line.begin();
}

// Sorts what lies between the first of `ends` and the last, given that it is sorted between each two.
// In pairs, then pairs of pairs, so that no entry is moved once for each run.
void MergeRuns(const std::vector<std::ptrdiff_t>& ends, std::vector<QueueEntry>& order) {
  const std::size_t count = ends.size() - 1;
  for (std::size_t width = 1; width < count; width *= 2) {
    for (std::size_t i = 0; i + width < count; i += 2 * width) {
      std::inplace_merge(order.begin() + ends[i], order.begin() + ends[i + width],
                         order.begin() + ends[std::min(i + (2 * width), count)]);
    }
  }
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

double QueueOrder::UsageOf(const LocalQueue* local) {
  if (!ReportsUsage(local)) return 0;
  const auto* queue = snapshot_->Find<ClusterQueue>({}, local->cluster_queue);
  if (queue == nullptr || !queue->orders_by_usage()) return 0;
  const auto [known, is_new] = usages_.try_emplace(local);
  if (!is_new) return known->second;
  if (settings_ == nullptr) settings_ = FindKueueSettings(*snapshot_);
  if (settings_ == nullptr) settings_ = &UsualKueueSettings();
  double used = WeighUsage(local->consumed, settings_->usage_weights);
  for (const auto entries :
       {snapshot_->AdmittedByLocalQueue(local->ns, local->name), snapshot_->PendingIn(local->ns, local->name)}) {
    for (const QueueEntry& entry : entries) used += UnsampledUsage(*entry.workload, *local, *settings_);
  }
  for (const Workload* workload : ReservedIn(*local)) used += UnsampledUsage(*workload, *local, *settings_);
  return known->second = FairUsage(used, local->fair_weight);
}

QueueOrder::Line& QueueOrder::LineOf(const Text& cluster_queue) {
  const auto [known, is_new] = lines_.try_emplace(cluster_queue);
  Line& line = known->second;
  if (!is_new) return line;
  for (const LocalQueue* local : LocalQueuesOf(cluster_queue)) {
    const std::span<const QueueEntry> pending = snapshot_->PendingIn(local->ns, local->name);
    if (pending.empty() || local->state.is_stopped()) continue;
    std::vector<QueueEntry>& kept_out = line.feeders.emplace_back(Feeder{UsageOf(local), pending, {}}).kept_out;
    for (const QueueEntry& entry : snapshot_->EverKeptOutOf(local->ns, local->name)) {
      if (IsKeptOutOfQueue(*entry.workload, snapshot_->now())) kept_out.push_back(entry);
    }
  }
  std::ranges::stable_sort(line.feeders, {}, &Feeder::usage);
  for (const auto& [usage, pending, kept_out] : line.feeders) {
    auto& [start, end] = line.tiers.try_emplace(usage, line.size, line.size).first->second;
    end = line.size += pending.size() - kept_out.size();
    const auto first = std::ranges::mismatch(pending, kept_out, {}, &QueueEntry::workload, &QueueEntry::workload).in1;
    if (start == 0 && first != pending.end() && (line.head == nullptr || *first < *line.head)) line.head = &*first;
  }
  return line;
}

std::span<const QueueEntry> QueueOrder::Pending(const Text& cluster_queue) {
  Line& line = LineOf(cluster_queue);
  if (line.merged) return *line.merged;
  std::vector<QueueEntry>& order = line.merged.emplace();
  order.reserve(line.size);
  std::map<double, std::vector<std::ptrdiff_t>> bounds;
  for (const auto& [usage, pending, kept_out] : line.feeders) {
    std::vector<std::ptrdiff_t>& ends = bounds.try_emplace(usage, 1, std::ssize(order)).first->second;
    std::set_difference(pending.begin(), pending.end(), kept_out.begin(), kept_out.end(), std::back_inserter(order));
    ends.push_back(std::ssize(order));
  }
  for (const auto& [usage, ends] : bounds) MergeRuns(ends, order);
  return order;
}

std::span<const QueueEntry> QueueOrder::AheadOf(const Workload& workload) {
  const Text cluster_queue = ClusterQueueOf(workload);
  const std::span<const QueueEntry> order = Pending(cluster_queue);
  const double usage = UsageOf(snapshot_->Find<LocalQueue>(workload.ns, workload.local_queue));
  const auto& tiers = LineOf(cluster_queue).tiers;
  const auto tier = tiers.lower_bound(usage);
  if (tier == tiers.end()) return order;
  const auto [start, end] = tier->second;
  const std::size_t peers = tier->first == usage ? end - start : 0;
  return order.first(start + CountBefore(order.subspan(start, peers), QueueEntry::Pending(workload)));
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
  // Once the searches have cost about what merging the feeders does, that is the cheaper way on.
  Line& line = LineOf(cluster_queue);
  line.searches += line.feeders.size();
  if (line.merged || line.searches > line.size || line.tiers.size() > 1) {
    const std::span<const QueueEntry> order = Pending(cluster_queue);
    const std::size_t place =
        line.tiers.size() > 1 ? AheadOf(workload).size() : CountBefore(order, QueueEntry::Pending(workload));
    return place < order.size() && order[place].workload == &workload ? std::optional(place) : std::nullopt;
  }
  const QueueEntry entry = QueueEntry::Pending(workload);
  std::size_t ahead = 0;
  bool is_in_line = false;
  for (const auto& [usage, pending, kept_out] : line.feeders) {
    const std::size_t place = CountBefore(pending, entry);
    is_in_line |= place < pending.size() && pending[place].workload == &workload;
    ahead += place - CountBefore(kept_out, entry);
  }
  return is_in_line ? std::optional(ahead) : std::nullopt;
}

}  // namespace runlens
