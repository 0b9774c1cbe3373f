#pragma once

#include <optional>

#include "activity/gpus/series_math.h"
#include "diagnose/run_activity.h"

namespace runlens {

// Why an active run gets nowhere, from its logs and its GPUs together: `hung`, `straggler` or `gpus_idle`.
// `devices` can be empty.
std::optional<Verdict> ExplainStall(const Inquiry& inquiry, const RunActivity& activity, GpuDevices devices);

}  // namespace runlens
