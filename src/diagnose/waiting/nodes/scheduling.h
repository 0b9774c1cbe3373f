#pragma once

#include "diagnose/inquiry.h"

namespace runlens {

// Why the scheduler finds no node for a pod of the run. Judged from the nodes themselves where they can be read:
// the scheduler's message lists every obstacle on every node, relevant or not.
std::optional<Verdict> PodsAreUnscheduled(Inquiry& inquiry);

}  // namespace runlens
