#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "inventory/snapshot.h"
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
  // Its size and its first, which may be null. These and PositionOf do not have to put the whole line together.
  std::size_t CountPending(const Text& cluster_queue);
  const Workload* HeadOf(const Text& cluster_queue);
  // From 0. Nothing if it does not wait in a queue, or if others may wait there unseen.
  std::optional<std::size_t> PositionOf(const Workload& workload);
  // Whether the Workloads of every namespace that feeds `cluster_queue` were read.
  bool SeesAllOf(const Text& cluster_queue);
  std::span<const LocalQueue* const> LocalQueuesOf(const Text& cluster_queue);

 private:
  // What one LocalQueue adds to its ClusterQueue's line.
  struct Feeder {
    std::span<const QueueEntry> pending;
    std::vector<QueueEntry> kept_out;  // Those of them that do not count.
  };

  const std::vector<Feeder>& FeedersOf(const Text& cluster_queue);

  const Snapshot* snapshot_;
  std::optional<std::map<Text, std::vector<const LocalQueue*>>> local_queues_;
  std::map<Text, std::vector<QueueEntry>> pending_;
  std::map<Text, std::vector<Feeder>> feeders_;
  std::map<Text, bool> sees_all_;
};

}  // namespace runlens
