#pragma once

#include <utility>
#include "cluster/cluster.h"
#include "history/identity/history_access.h"
#include "operations/runs/change_feed.h"
#include "rights/gate.h"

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
