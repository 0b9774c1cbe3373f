#pragma once

#include <optional>
#include "diagnose/inquiry.h"
#include "model/verdict.h"

namespace runlens {

// A queue of Volcano or KAI holds it back, or its PodGroup lacks members.
std::optional<Verdict> GangIsHeld(Inquiry& inquiry);

}  // namespace runlens
