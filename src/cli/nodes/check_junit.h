#pragma once

#include <string>

#include "cli/nodes/check_clusters.h"

namespace runlens {

// A test case for each node, and one for the verdict where no node accounts for it.
std::string CheckAsJunit(const std::vector<ClusterCheck>& checks);

}  // namespace runlens
