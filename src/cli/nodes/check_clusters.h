#pragma once

#include <string>
#include <vector>

#include "cluster/await_nodes.h"

// `check` on several clusters.
namespace runlens {

class Invocation;

struct ClusterCheck {
  std::string cluster;  // Empty if there is only one.
  Result<CheckReport> report;
};

// Waits for all clusters of the invocation's fleet at once, and then prints how each ended.
Result<std::vector<ClusterCheck>> CheckClusters(const CheckCriteria& criteria, Duration timeout,
                                                Invocation& invocation);

bool HasPassed(const ClusterCheck& check);

}  // namespace runlens
