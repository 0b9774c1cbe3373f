#pragma once

#include <utility>
#include "operations/change_feed.h"
#include "operations/cluster.h"
#include "operations/gate.h"
#include "operations/past/history_access.h"

namespace runlens {

// All that operations answer from, for one cluster. Thread-safe once it is wired.
struct Services {
  explicit Services(ClusterParts parts) : cluster(std::move(parts)) {
    gate.AlsoAskAbout([this] { return history.Namespaces(); });
  }

  Cluster cluster;
  Gate gate{cluster};
  HistoryAccess history{cluster};
  ChangeFeed changes;
};

}  // namespace runlens
