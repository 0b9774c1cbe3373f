#pragma once

#include <span>

#include "nodes/drain.h"

namespace runlens {

// Notes the PodDisruptionBudgets that would block or slow each of `effects`, which has the worst fates first.
void ApplyBudgets(const Snapshot& snapshot, std::span<DrainEffect> effects);

}  // namespace runlens
