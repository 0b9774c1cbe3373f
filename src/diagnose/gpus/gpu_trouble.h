#pragma once

#include <optional>

#include "activity/gpus/series_math.h"
#include "activity/limits.h"
#include "inventory/snapshot.h"
#include "model/verdict.h"

// What the series of an active run's GPUs show by themselves. `devices` must be those of the run.
namespace runlens {

// A `straggler` whose card has met a fatal Xid, or has been failed by its exporter, since its pod started.
std::optional<Verdict> ExplainFaultyGpu(const Run& run, GpuDevices devices, const Snapshot& snapshot);

// That, or else a `straggler` that is throttled, or else `gpus_idle`.
std::optional<Verdict> ExplainGpuTrouble(const Run& run, GpuDevices devices, const ActivityLimits& limits,
                                         const Snapshot& snapshot);

}  // namespace runlens
