#pragma once

#include <optional>
#include <span>
#include <vector>
#include "admission/simulator.h"
#include "forecast/expected_start.h"
#include "forecast/timing.h"

namespace runlens {

// For each of `wanted`, the time by which it is admitted however early others end, as long as none outlasts its time
// limit and no more are submitted. Nothing if there is no such time, or too many orders of events to try them all.
// `simulator` must have settled.
std::vector<std::optional<ExpectedStart>> StartsByLimits(const Simulator& simulator, Timings& timings,
                                                         std::span<const Workload* const> wanted);

}  // namespace runlens
