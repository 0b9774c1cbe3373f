#pragma once

#include <span>
#include <vector>
#include "cluster/read_runs.h"
#include "operations/operation.h"

namespace runlens {

// The parameters "run_id" and "namespace".
std::vector<Parameter> OneRunParameters();
// Reads `kinds` where the run that those name can be, and finds it.
Result<FoundRun> ReadRun(Cluster& cluster, const Request& request, std::span<const Kind> kinds = RunKinds());

}  // namespace runlens
