#pragma once

#include "model/run.h"

namespace runlens {

// How far the clock of the node that dated `exit` was visibly ahead of the control plane's; negative if it was behind.
// Zero if the pod's times show no such thing.
Duration NodeClockError(const Run& run, const Pod& pod, const ContainerState& exit, Time now);

}  // namespace runlens
