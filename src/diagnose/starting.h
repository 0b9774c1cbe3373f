#pragma once

#include "diagnose/inquiry.h"
#include "model/verdict.h"

namespace runlens {

inline constexpr Duration kUsualStart = 5min;

// For a run whose pods have nodes, and have not all started.
Verdict ExplainPlaced(Inquiry& inquiry);

// Adds what the pod that has been starting longest is busy with: its last event, and its init container's log.
// Before `patience` is over, only a Warning is worth it.
void AddWhatStartsSlowly(Inquiry& inquiry, Duration patience, Verdict& verdict);

}  // namespace runlens
