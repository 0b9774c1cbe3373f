#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/json/json_writer.h"
#include "history/store/reading.h"
#include "inventory/scope.h"
#include "operations/operation.h"
#include "operations/past/tenancy.h"

// Which namespaces of a history a question is about, and when they were recorded.
namespace runlens {

class Cluster;

struct OpenedPast {
  std::shared_ptr<HistoryStore> store;
  PastVisibility visibility;
  std::vector<std::string> errors;
};

// For a question that only history can answer.
Result<OpenedPast> OpenPast(Services& services, const Request& request);

// Adds a line to `errors` for each namespace, name, queue or node in `arguments` that no visible recorded run has.
// A misspelled name must not pass for a quiet one.
Result<void> NoteUnrecordedNames(Database& database, const Arguments& arguments, const PastVisibility& past,
                                 std::vector<std::string>& errors);

// When the history begins for `scope`. Not set if it was never recorded.
Time RecordedSince(std::vector<WatchPeriod> watches, const Scope& scope, const Cluster& cluster);
// The parts of `window` in which `scope` was not recorded. One without a start begins when the recording did.
std::vector<Period> GapsOfScope(Period window, std::vector<WatchPeriod> watches, const Scope& scope,
                                const Cluster& cluster);
// The member "gaps".
void WriteGaps(JsonWriter& json, const std::vector<Period>& gaps);

}  // namespace runlens
