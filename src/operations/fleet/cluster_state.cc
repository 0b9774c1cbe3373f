#include "operations/fleet/cluster_state.h"

#include <algorithm>

#include "cluster/read_runs.h"

namespace runlens {

std::string_view ClusterStateName(ClusterState state) {
  constexpr std::string_view kNames[] = {"ok", "stale", "loading", "unavailable", "forbidden", "duplicate"};
  return kNames[static_cast<std::size_t>(state)];
}

ClusterState StateOf(const Cluster& cluster) {
  const Snapshot snapshot = cluster.TakeSnapshot();
  if (snapshot.coverage().empty()) return ClusterState::kLoading;
  if (!cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, cluster.ScopeOf({}))) return ClusterState::kUnavailable;
  // One operator's kind can go stale by itself, which `errors` tells. The pods stand for the API server.
  const auto has_stale_pods = [](const Coverage& coverage) {
    return coverage.collection.kind == Kind::kPod && coverage.state == Coverage::State::kStale;
  };
  return std::ranges::any_of(snapshot.coverage(), has_stale_pods) ? ClusterState::kStale : ClusterState::kOk;
}

}  // namespace runlens
