#pragma once

#include <vector>

#include "base/json_writer.h"
#include "history/reading.h"
#include "inventory/scope.h"
#include "inventory/sight.h"

// Which namespaces of a history a question is about, and when they were recorded.
namespace runlens {

class Cluster;

// Keeps `query` to the stored namespaces that are in `scope` and in `sight`.
Result<void> NarrowToVisible(Database& database, const Scope& scope, const Sight& sight, HistoryQuery& query);

// The parts of `window` in which `scope` was not recorded. One without a start begins when the recording did.
std::vector<Period> GapsOfScope(Period window, std::vector<WatchPeriod> watches, const Scope& scope,
                                const Cluster& cluster);
// The member "gaps".
void WriteGaps(JsonWriter& json, const std::vector<Period>& gaps);

}  // namespace runlens
