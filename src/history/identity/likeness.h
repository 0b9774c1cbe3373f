#pragma once

#include <stop_token>

#include "history/store/marks.h"
#include "history/store/store.h"

// Whose a history is that has no marks to tell, as one of version 1 has not.
namespace runlens {

class Cluster;

// Compares the stored runs of `system` with the live cluster, which a command reads for this.
Result<ClusterMatch> LikenessOfRuns(Cluster& cluster, HistoryStore& store, System system, const std::stop_token& stop);

// Whether only recordings were ever written to it.
Result<bool> IsOfRecordings(Database& database);

}  // namespace runlens
