#pragma once

#include <vector>

#include "history/records/record.h"

// What a record amounts to. Each of these needs a record with a head.
namespace runlens {

// Its status, allowing for its deletion and for what its failure's logs said.
RunStatus StatusOf(const RunRecord& record);
// When it ended for good or went. Not set while it can still run.
Time OverAt(const RunRecord& record);
// Oldest first.
std::vector<Moment> TimelineOf(const RunRecord& record);
// The answer to `why`, for a run that the cluster no longer has.
Verdict LastVerdictOn(const RunRecord& record);

}  // namespace runlens
