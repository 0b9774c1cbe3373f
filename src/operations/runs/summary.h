#pragma once

#include <array>
#include <cstdint>
#include <map>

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

// The members of the reply of `summary` that follow its time, with runs that the caller has counted.
void WriteSummaryFields(JsonWriter& json, const Services& services, const Snapshot& snapshot, const Scope& scope,
                        const RunCounts& runs);

}  // namespace runlens
