#pragma once

#include <vector>

#include "inventory/snapshot.h"
#include "sources/files/recording.h"

namespace runlens {

// Leaves in `recording` only `runs` and what explains them: their events, claims and queues, all that is
// cluster-wide, and, if one of them waits, every run that holds or wants quota or a node.
// `snapshot` must hold the objects of `recording`.
void KeepRuns(Recording& recording, const Snapshot& snapshot, const std::vector<RunPtr>& runs);

}  // namespace runlens
