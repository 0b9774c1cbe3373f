#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "inventory/snapshot.h"
#include "model/kueue_config.h"
#include "model/queue.h"

namespace runlens {

// Who waits in each ClusterQueue, in order. Kueue keeps part of its order in memory only, so this is an estimate.
// Remembers what it has worked out, and so must not outlive its snapshot.
class QueueOrder {
 public:
  explicit QueueOrder(const Snapshot& snapshot) : snapshot_(&snapshot) {}

  // Where it holds quota, or else where its LocalQueue points. Empty if that is not known.
  Text ClusterQueueOf(const Workload& workload) const;
  // As far as namespaces can be read. Leaves out what Kueue keeps from the queue: see IsKeptOutOfQueue.
  std::span<const QueueEntry> Pending(const Text& cluster_queue);
  // Its size and its first, which may be null. These and PositionOf put the line together only when often asked.
  std::size_t CountPending(const Text& cluster_queue);
  const Workload* HeadOf(const Text& cluster_queue);
  // Those that are ahead of a pending Workload, or would be if it were in the line.
  std::span<const QueueEntry> AheadOf(const Workload& workload);
  // From 0. Nothing if it does not wait in a queue, or if others may wait there unseen.
  std::optional<std::size_t> PositionOf(const Workload& workload);
  // Whether the Workloads of every namespace that feeds `cluster_queue` were read.
  bool SeesAllOf(const Text& cluster_queue);
  std::span<const LocalQueue* const> LocalQueuesOf(const Text& cluster_queue);
  // Its Workloads that hold quota in its ClusterQueue, and are not admitted yet.
  std::span<const Workload* const> ReservedIn(const LocalQueue& queue);

 private:
  // What one LocalQueue adds to its ClusterQueue's line.
  struct Feeder {
    double usage = 0;  // Under admission fair sharing, the lightest user goes first.
    std::span<const QueueEntry> pending;
    std::vector<QueueEntry> kept_out;  // Those of them that do not count.
  };

  struct Line {
    std::vector<Feeder> feeders;  // By usage.
    std::size_t size = 0;
    const QueueEntry* head = nullptr;
    std::size_t searches = 0;  // Of a feeder, so far.
    std::optional<std::vector<QueueEntry>> merged;
    std::map<double, std::pair<std::size_t, std::size_t>> tiers;  // By usage: where its feeders' entries start and end.
  };

  using ByLocalQueue = std::map<std::pair<Text, Text>, std::vector<const Workload*>>;

  Line& LineOf(const Text& cluster_queue);
  double UsageOf(const LocalQueue* local);

  const Snapshot* snapshot_;
  std::optional<std::map<Text, std::vector<const LocalQueue*>>> local_queues_;
  std::map<Text, Line> lines_;
  std::map<Text, ByLocalQueue> reserved_;
  std::map<Text, bool> sees_all_;
  std::map<const LocalQueue*, double> usages_;
  const KueueSettings* settings_ = nullptr;
};

}  // namespace runlens
