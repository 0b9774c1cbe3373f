#pragma once

#include "diagnose/failed/fault.h"

namespace runlens {

// Whether a pod's failure can be its node's fault. An error of its own program, a limit of its own and a mistake in its
// spec cannot. Sharpen the fault with the pod's log first, if that was read.
bool CanBeNodesFault(const Run& run, const PodFault& fault);

}  // namespace runlens
