#pragma once

#include <map>
#include <span>
#include <vector>

#include "admission/doubt.h"
#include "inventory/snapshot.h"
#include "model/kueue_config.h"
#include "model/namespace.h"
#include "model/queue.h"

namespace runlens {

// All that Kueue's scheduler goes by, as plain data in any order. It owns none of the objects.
struct QueueSystem {
  Time now;
  const KueueSettings* settings = nullptr;  // Null if the configuration was not read. They are then guessed.
  std::vector<const Cohort*> cohorts;
  std::vector<const ClusterQueue*> cluster_queues;  // One with no `namespace_selector` admits nothing.
  std::vector<const LocalQueue*> local_queues;
  std::vector<const ResourceFlavor*> flavors;  // One that is not here suits every pod.
  std::vector<const Namespace*> namespaces;    // One that is not here passes every selector.
  std::vector<const Workload*> workloads;      // Those that hold quota, and those that wait for it.
  // By ClusterQueue: what Workloads that could not be read hold. It is never given back.
  std::map<Text, QuotaAmounts> held_unseen;
  std::vector<Doubt> doubts;  // What was not read.

  // An object is known by its address.
  bool operator==(const QueueSystem&) const = default;
};

// The whole cohort trees that `cluster_queues` are in; with none named, all. Must not outlive the snapshot.
QueueSystem ReadQueueSystem(const Snapshot& snapshot, std::span<const Text> cluster_queues = {});

}  // namespace runlens
