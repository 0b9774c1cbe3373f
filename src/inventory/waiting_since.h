#pragma once

#include "model/run.h"

namespace runlens {

// When a waiting run last began to wait. One that trained for days and was just preempted has not waited for days.
Time WaitingSince(const Run& run);

}  // namespace runlens
