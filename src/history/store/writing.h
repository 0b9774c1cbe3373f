#pragma once

#include <cstdint>
#include <vector>

#include "history/records/record.h"
#include "history/store/database.h"
#include "model/batch.h"

// Each of these runs inside its caller's writing transaction.
namespace runlens {

// All runs that existed at one time in some namespaces.
struct RunListing {
  Time at;
  std::vector<WatchPeriod> places;
  bool has_openrl_runs = true;        // False while their records cannot be read.
  std::vector<std::int64_t> row_ids;  // RowIdOf each run's UID, sorted.
  std::vector<Collection> forbidden;  // Lists of owners that this server may not read, though another may have.
};

// Merges an observation or a note into the stored record of its run.
Result<void> SaveRun(Database& database, RunRecord observation);
Result<void> SaveWatch(Database& database, const WatchPeriod& watch);
// Notes the deletion of the stored runs that `listing` should list, and does not. `earlier` says when they last
// existed.
Result<void> SaveListing(Database& database, const RunListing& listing, const std::vector<WatchPeriod>& earlier);
// Removes some of what was over before `cutoff`, and returns whether more is left.
Result<bool> RemoveOlder(Database& database, Time cutoff);

}  // namespace runlens
