#pragma once

#include <vector>
#include "fit/assessment.h"
#include "fit/destination.h"

namespace runlens {

// What an answer about pods of `spec` rests on, where the ResourceQuotas or LimitRanges of `ns` were not read.
std::vector<Caveat> UnreadPolicies(const Destination& destination, const Text& ns, const PodSpec& spec);

}  // namespace runlens
