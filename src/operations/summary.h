#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "inventory/scope.h"
#include "inventory/snapshot.h"
#include "model/cause.h"

namespace runlens {

struct RunRow;

struct Services;

struct RunCounts {
  std::array<std::int64_t, std::size(kLifecycleNames)> by_lifecycle{};
  std::map<Cause, std::int64_t> by_cause;

  void Add(Lifecycle lifecycle, Cause cause, std::int64_t times = 1);
};

// The reply of `summary`, with runs that the caller has counted.
std::string SummaryJson(const Services& services, const Snapshot& snapshot, const Scope& scope, const RunCounts& runs,
                        const std::vector<RunRow>* examples = nullptr);

}  // namespace runlens
