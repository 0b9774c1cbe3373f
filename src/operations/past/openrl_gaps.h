#pragma once

#include <string>
#include <vector>

#include "inventory/sight.h"
#include "operations/cluster.h"

namespace runlens {

// Lines for `errors` while OpenRL's records cannot be read. Its workers are still recorded then, so no gap tells of it.
std::vector<std::string> OpenRlGaps(const Cluster& cluster, const Sight& sight);

}  // namespace runlens
