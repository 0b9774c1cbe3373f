#pragma once

#include <vector>

#include "logs/containers/container_reader.h"

namespace runlens {

// Where lines that `container` printed after `from` are out of reach: rotated away, or of a run before its last
// restart. `seen` is the time of a line that is known to be in its log, if any, and saves a request where it is early
// enough.
std::vector<LogGap> FindGaps(const ContainerLogs& logs, const LogQuery& query, const PodContainer& container, Time from,
                             Time seen);

// Adds the `gaps` of some containers to `batch`, and tells of the first few among its problems.
void ReportGaps(const std::vector<std::vector<LogGap>>& gaps, LogBatch& batch);

}  // namespace runlens
