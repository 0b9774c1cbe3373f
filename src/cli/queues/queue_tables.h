#pragma once

#include <string>

#include "base/json/json.h"
#include "cli/output.h"

// The cohorts and queues of a `queues` reply, for people and for spreadsheets.
namespace runlens {

// The tree of cohorts and ClusterQueues, their quota, and the LocalQueues. Each table starts with a blank line
// unless it `is_first`.
void PrintQueueTables(const Json& reply, bool is_wide, bool is_first, Output& out);
// A line for each flavor and resource of each cohort and queue.
void PrintQueuesAsCsv(const Json& reply, Output& out);

// How long before the reply `seconds` was; empty for null.
std::string AgeOf(const Json& seconds, const Json& reply);

}  // namespace runlens
