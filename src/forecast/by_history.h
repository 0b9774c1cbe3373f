#pragma once

#include <optional>
#include <span>
#include <vector>
#include "admission/simulator.h"
#include "forecast/expected_start.h"
#include "forecast/timing.h"

namespace runlens {

// For each of `wanted`, the range of its starts in some possible futures, in which runs last as long as like runs did
// and new ones arrive as they did. Nothing if its start hangs on runs that have no like, or is too many events away.
// The same input gives the same answer, whichever others are wanted. `simulator` must have settled.
std::vector<std::optional<ExpectedStart>> StartsByHistory(const Simulator& simulator, Timings& timings,
                                                          std::span<const Workload* const> wanted);

}  // namespace runlens
