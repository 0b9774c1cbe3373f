#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "history/records/spans.h"
#include "history/store/database.h"

// The questions that a history answers. Each runs inside its caller's transaction.
namespace runlens {

inline constexpr std::int64_t kNoEnd = INT64_MAX;

// A place in the order of stored runs: newest first.
struct HistoryPosition {
  std::int64_t created_at = INT64_MAX;
  std::int64_t row_id = INT64_MAX;

  auto operator<=>(const HistoryPosition&) const = default;
};

struct HistoryQuery {
  // A run must have one tag of each of these. Put the one that fewest runs have first.
  std::vector<std::vector<std::string>> tags;
  // For some of those tags: only runs that were created at that Unix second or later count as having it.
  std::map<std::string, std::int64_t> tagged_since;
  // If set, only runs whose labels are known and pass it. It is asked about each run that the rest lets through.
  std::function<bool(const RunLabels&)> accepts;
  std::string search;  // A part of the run's id or name, in any case.
  Period window;       // Runs that were going on at some time in it. Either end can be left open.
  HistoryPosition after;
  std::size_t limit = 0;
};

struct SpanQuery {
  Period window;                  // Spans that reach into it.
  std::string ns;                 // Empty for all.
  std::set<std::int64_t> hidden;  // The row ids of runs to leave out.
  bool with_labels = false;
};

struct StoredNamespace {
  System system = System::kKubernetes;
  std::string name;
};

Result<std::vector<HistoryPosition>> FindRuns(Database& database, const HistoryQuery& query);
Result<std::optional<RunRecord>> LoadRun(Database& database, std::int64_t row_id);
Result<std::vector<RunRecord>> LoadRuns(Database& database, const std::vector<HistoryPosition>& positions);
// The record of which `observation` is a part, if there is one yet.
Result<std::optional<RunRecord>> LoadRecordOf(Database& database, const RunRecord& observation);
Result<std::string> LoadLog(Database& database, const RunRecord& record);

Result<void> ForEachSpan(Database& database, const SpanQuery& query, const std::function<void(UsageSpan)>& visit);
Result<std::vector<WatchPeriod>> LoadWatches(Database& database);
Result<std::vector<StoredNamespace>> LoadNamespaces(Database& database);
// When the newest run was created that is known to be of a namespace called `ns`, but with another UID.
Result<Time> NewestRunOfOtherTenants(Database& database, std::string_view ns, std::string_view uid);

}  // namespace runlens
