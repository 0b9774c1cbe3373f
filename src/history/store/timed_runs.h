#pragma once

#include <cstddef>
#include <vector>
#include "forecast/run_times.h"
#include "history/store/database.h"

namespace runlens {

// How long the runs of a ClusterQueue held their quota, from the newest `most` that are over. Runs inside its caller's
// transaction.
Result<std::vector<TimedRun>> LoadTimedRuns(Database& database, const Text& cluster_queue, std::size_t most);

}  // namespace runlens
