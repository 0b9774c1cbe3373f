#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "operations/change_feed.h"
#include "operations/cluster.h"

namespace runlens {

class LogStore;
class KubernetesClient;

// All that operations answer from. Thread-safe once it is wired.
struct Services {
  Services(std::vector<std::unique_ptr<Source>> sources, Scope home) : cluster(std::move(sources), std::move(home)) {}

  std::shared_ptr<KubernetesClient> kubernetes;  // Null unless a live cluster is among the sources.
  Cluster cluster;
  ChangeFeed changes;
  std::shared_ptr<const LogStore> logs;  // Never null.
};

}  // namespace runlens
