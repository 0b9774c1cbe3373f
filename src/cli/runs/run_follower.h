#pragma once

#include "cli/invocation.h"

namespace runlens {

// `-w`: prints the runs, and then a line for each that changes, until it is stopped.
Result<void> FollowRuns(Invocation& invocation);

}  // namespace runlens
