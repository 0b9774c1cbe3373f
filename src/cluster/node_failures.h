#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "inventory/visibility.h"
#include "model/run.h"

namespace runlens {

class Cluster;

inline constexpr std::size_t kSeveralRuns = 3;  // Two unrelated failures on a busy node are common.

struct NodeFailures {
  // The runs of the last day whose trouble began on a node and can be its fault, by id. Those that one CronJob started
  // count as one.
  std::map<std::pair<System, Text>, std::vector<RunPtr>> by_node;
  std::vector<std::string> errors;
};

// Reads logs for the node `only`, or without one for the nodes on which several runs failed. Blocks on the network,
// but holds no snapshot while it does.
NodeFailures FindNodeFailures(Cluster& cluster, const Visibility& visibility, std::string_view only,
                              const std::stop_token& stop);

}  // namespace runlens
