#pragma once

#include <cstdint>

#include "model/run.h"

namespace runlens {

// How many pods the run needs at once for the work that is left. Zero where nothing says.
std::int64_t PodsWanted(const Run& run);

// Tells the pods that count from those that are only history. Needs their health and ranks, the run's
// outcome, and `pods_wanted`.
void MarkCurrentPods(Run& run);

// Whether `owner` is a ReplicaSet whose Deployment has a newer one.
bool IsOldReplicaSet(const Run& run, const Owner& owner);

// Whether `pod` is of a revision that its Deployment or StatefulSet is leaving behind.
bool IsOfOldRevision(const Run& run, const Pod& pod);

}  // namespace runlens
