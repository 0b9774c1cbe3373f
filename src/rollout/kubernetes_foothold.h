#pragma once

#include "rollout/kubernetes_rollout.h"

namespace runlens {

// Whether an unfinished run has its quota and its nodes, and what has taken them away.
Foothold FootholdOf(const RunView& view);

}  // namespace runlens
