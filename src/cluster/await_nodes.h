#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "nodes/check.h"

namespace runlens {

struct CheckReport {
  enum class Outcome : std::uint8_t { kPassed, kFailed, kTimedOut, kInterrupted };

  NodeCheck check;
  Outcome outcome = Outcome::kTimedOut;
  std::string summary;  // One sentence.
  Duration waited{};
  bool is_stale = false;
  std::vector<std::string> errors;
};

// Told of the wait as it goes on, but not of the look that ends it.
struct CheckObserver {
  std::function<void(const NodeCheck&)> on_start;
  std::function<void(const NodeCheck&, std::span<const CheckedNode* const> changed)> on_change;
  std::function<void(std::string_view why)> on_outage;  // With nothing once the nodes are current again.
};

// Waits until all chosen nodes pass at one moment, in a view that is current. A `timeout` of zero looks once.
// Fails only if the nodes could never be read. `cluster` must not have been used yet.
Result<CheckReport> AwaitNodes(Cluster& cluster, const CheckCriteria& criteria, Duration timeout,
                               const CheckObserver& observer, const std::stop_token& stop);

}  // namespace runlens
