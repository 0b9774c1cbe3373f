#pragma once

#include <string>
#include <utility>
#include <vector>

#include "auth/brief_cache.h"
#include "cluster/cluster.h"
#include "forecast/run_times.h"
#include "history/identity/history_access.h"
#include "operations/runs/change_feed.h"
#include "rights/gate.h"

namespace runlens {

class Fleet;

// All that operations answer from, for one cluster. Thread-safe once it is wired.
struct Services {
  explicit Services(ClusterParts parts) : cluster(std::move(parts)) {
    gate.AlsoAskAbout([this] { return history.Namespaces(); });
  }

  std::string name = "default";  // That of its context.
  Fleet* fleet = nullptr;        // Null unless there are other clusters.
  Cluster cluster;
  Gate gate{cluster};
  HistoryAccess history{cluster};
  ChangeFeed changes;
  BriefCache<std::vector<TimedRun>> recorded_times{SystemNow, 10s, 1000};  // By ClusterQueue.
};

}  // namespace runlens
