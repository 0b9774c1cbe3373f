#pragma once

#include <string_view>

#include "operations/operation.h"

namespace runlens {

class Cluster;

inline constexpr std::string_view kVisibilityGroup = "visibility.kueue.x-k8s.io";
inline constexpr std::string_view kVisibilityVersion = "v1alpha1";

struct RunningWorkloadsQuery {
  std::string_view ns;  // Empty for a ClusterQueue.
  std::string_view queue;
  std::size_t offset = 0;
  std::size_t limit = 0;
};

// A RunningWorkloadsSummary: a page of the admitted, unfinished Workloads, at a cost that the queue's length has no
// part in. The reply has no place for `errors`, so it is kUnavailable unless the queues and Workloads are current.
Result<Reply> ListRunningWorkloads(const Cluster& cluster, const RunningWorkloadsQuery& query);

}  // namespace runlens
