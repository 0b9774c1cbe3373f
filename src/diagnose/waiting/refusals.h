#pragma once

#include "diagnose/inquiry.h"

namespace runlens {

// A quota, a webhook or a policy keeps the run's controller from creating its pods.
std::optional<Verdict> PodsAreRefused(Inquiry& inquiry);

}  // namespace runlens
