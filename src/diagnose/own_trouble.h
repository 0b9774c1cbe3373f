#pragma once

#include <optional>
#include "diagnose/inquiry.h"
#include "model/verdict.h"

namespace runlens {

// Runs whose pods can look well while they do nothing.

// For a run that has the lifecycle which one of its owners' own status gives it.
std::optional<Verdict> ExplainOwnTrouble(Inquiry& inquiry);

// An operator that deletes pods to restart them, and counts that nowhere, leaves only events. Makes the run failed.
std::optional<Verdict> PodsKeepBeingRecreated(Inquiry& inquiry);

}  // namespace runlens
