#pragma once

#include "model/run.h"

namespace runlens {

// Its creation, its last eviction, or its return to the queue after that.
Time WaitingSince(const Workload& workload);
// When a waiting run last began to wait. One that trained for days and was just preempted has not waited for days.
Time WaitingSince(const Run& run);

}  // namespace runlens
