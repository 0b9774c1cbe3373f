#pragma once

#include "history/records/record.h"
#include "inventory/snapshot.h"

namespace runlens {

// Only what names `run`, for a note of its failure or deletion.
RunRecord IdentityOf(const Run& run);
RunRecord IdentityOf(const RunRecord& record);

// A note that the run of `identity` was found to be gone at `at`. It last existed at `absent_since`.
RunRecord DeletionOf(RunRecord identity, Time at, Time absent_since, bool follows_gap);

// What the objects of `run` tell of its past, by their own times. The caller adds to the head what takes a diagnosis.
RunRecord ObservationOf(const Run& run, const Snapshot& snapshot);

}  // namespace runlens
