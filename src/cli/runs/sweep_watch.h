#pragma once

#include <stop_token>

#include "cli/invocation.h"
#include "cli/runs/watch_plan.h"

namespace runlens {

// `watch -l`: follows every run that the arguments choose, also those that come later, to one verdict.
Result<ExitCode> WatchSweep(Invocation& invocation, const WatchPlan& plan, const std::stop_token& stop);

}  // namespace runlens
