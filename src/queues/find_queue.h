#pragma once

#include <string_view>

#include "base/result.h"
#include "inventory/snapshot.h"

namespace runlens {

// A ClusterQueue, or with `ns` one of the LocalQueues that feed it.
struct QueueName {
  Text cluster_queue;
  Text ns;
  Text local_queue;

  bool is_local() const { return !ns.empty(); }
};

// Where a bare name can be a LocalQueue.
struct QueueSearch {
  std::string_view ns;  // Empty for all namespaces.
  bool prefers_local = false;
};

// Takes "NAME", "NAMESPACE/NAME", "clusterqueue/NAME" and "localqueue/[NAMESPACE/]NAME". A ClusterQueue that could
// not be read is still found if a LocalQueue points to it.
Result<QueueName> FindQueue(const Snapshot& snapshot, std::string_view typed, QueueSearch search);

}  // namespace runlens
