#pragma once

#include <string>
#include <vector>

#include "base/json_writer.h"
#include "history/reading.h"
#include "inventory/scope.h"
#include "inventory/sight.h"
#include "operations/operation.h"

// Which namespaces of a history a question is about, and when they were recorded.
namespace runlens {

class Cluster;

// Keeps `query` to the stored namespaces that are in `scope` and in `sight`.
Result<void> NarrowToVisible(Database& database, const Scope& scope, const Sight& sight, HistoryQuery& query);

// Adds a line to `errors` for each namespace, name, queue or node in `request` that no recorded run in its sight has.
// A misspelled name must not pass for a quiet one.
Result<void> NoteUnrecordedNames(Database& database, const Request& request, std::vector<std::string>& errors);

// When the history begins for `scope`. Not set if it was never recorded.
Time RecordedSince(std::vector<WatchPeriod> watches, const Scope& scope, const Cluster& cluster);
// The parts of `window` in which `scope` was not recorded. One without a start begins when the recording did.
std::vector<Period> GapsOfScope(Period window, std::vector<WatchPeriod> watches, const Scope& scope,
                                const Cluster& cluster);
// The member "gaps".
void WriteGaps(JsonWriter& json, const std::vector<Period>& gaps);

}  // namespace runlens
