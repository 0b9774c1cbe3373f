#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "inventory/sight.h"
#include "model/run.h"

namespace runlens {

struct Services;

inline constexpr std::size_t kSeveralRuns = 3;  // Two unrelated failures on a busy node are common.

// Remembers what logs said about whose fault an exit was, so that a server reads each once. Thread-safe.
class ExitBlames {
 public:
  using Exit = std::pair<Text, Time>;  // A pod's UID, and when it failed.

  std::optional<bool> Find(const Exit& exit) const;
  void Store(const Exit& exit, bool can_be_nodes_fault);

 private:
  mutable std::mutex mutex_;
  std::map<Exit, bool> blames_;
};

struct NodeFailures {
  // The runs of the last day whose trouble began on a node and can be its fault, by id. Those that one CronJob started
  // count as one.
  std::map<std::pair<System, Text>, std::vector<RunPtr>> by_node;
  std::vector<std::string> errors;
};

// Reads logs for the node `only`, or without one for the nodes on which several runs failed. Blocks on the network,
// but holds no snapshot while it does.
NodeFailures FindNodeFailures(Services& services, const Sight& sight, std::string_view only,
                              const std::stop_token& stop);

}  // namespace runlens
