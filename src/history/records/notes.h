#pragma once

#include "activity/gpus/series_math.h"
#include "cluster/brief_diagnoser.h"
#include "cluster/explain.h"
#include "history/records/record.h"
#include "inventory/multikueue.h"

// What history is told of a run.
namespace runlens {

// A DaemonSet or a static pod is, only if it takes GPUs. What MultiKueue only offers here is its manager's to record.
inline bool IsWorthRecording(const Run& run) { return (!run.is_background || run.gpus_requested > 0) && !IsOffer(run); }

// An observation with a whole head. `diagnoser` must be that of `snapshot`, which must hide nothing.
RunRecord ObserveRun(const RunPtr& run, const Snapshot& snapshot, BriefDiagnoser& diagnoser);

// The verdict, and the culprit's last lines with their secrets masked.
RunRecord NoteOfFailure(const Explained& explained);

// Since when the run's `devices` have had series, and those that have been idle for `idle_after`.
RunRecord NoteOfGpuUse(const Run& run, GpuDevices devices, Time now, Duration idle_after);

}  // namespace runlens
