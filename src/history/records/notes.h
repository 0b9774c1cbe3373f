#pragma once

#include "cluster/brief_diagnoser.h"
#include "cluster/explain.h"
#include "history/records/record.h"

// What history is told of a run.
namespace runlens {

// A DaemonSet or a static pod is, only if it takes GPUs.
inline bool IsWorthRecording(const Run& run) { return !run.is_background || run.gpus_requested > 0; }

// An observation with a whole head. `diagnoser` must be that of `snapshot`, which must hide nothing.
RunRecord ObserveRun(const RunPtr& run, const Snapshot& snapshot, BriefDiagnoser& diagnoser);

// The verdict, and the culprit's last lines with their secrets masked.
RunRecord NoteOfFailure(const Explained& explained);

}  // namespace runlens
