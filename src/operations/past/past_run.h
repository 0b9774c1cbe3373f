#pragma once

#include <optional>
#include <string>
#include <vector>

#include "history/records/record.h"
#include "operations/operation.h"

// One run's record, for the questions that the cluster alone cannot answer.
namespace runlens {

struct PastRun {
  RunRecord record;
  std::string pod;  // Set if it was asked for by the name of one of its pods.
  std::vector<std::string> errors;
  bool hides_logs = false;  // It is a former tenant's, whose logs take a cluster-wide right.
};

// Finds in history the run that `request` names, after ReadRun has failed with `live_error`. That error stands unless
// history knows better. Several runs of one name are kAmbiguous, and listed by UID.
Result<PastRun> FindPastRun(Services& services, const Request& request, const Error& live_error);

// What is recorded of a run that still exists. Nothing too if history cannot tell quickly.
std::optional<RunRecord> RecordedPastOf(Services& services, const Run& run);

}  // namespace runlens
