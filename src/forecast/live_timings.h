#pragma once

#include <span>
#include <vector>
#include "forecast/timing.h"
#include "inventory/snapshot.h"

namespace runlens {

// Whether it, its owner or its pod sets a time limit. Much cheaper than ReadTiming.
bool HasTimeLimit(const Workload& workload, const Snapshot& snapshot);

// From its own time limit, its owner's and its pod's. It need not be in the snapshot.
Timing ReadTiming(const Workload& workload, const Snapshot& snapshot);

// The runs of `cluster_queues` that have ended: those of `recorded`, and those whose Workloads are still there.
std::vector<TimedRun> EndedRuns(const Snapshot& snapshot, std::span<const Text> cluster_queues,
                                std::span<const TimedRun> recorded);

}  // namespace runlens
