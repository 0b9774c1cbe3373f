#pragma once

#include "model/kueue_config.h"

namespace runlens {

// What Kueue charges to quota for one pod that asks for `requests`: less its exclusions, and after its transformations.
Resources ChargedRequests(const Resources& requests, const KueueSettings& settings);

bool IsExcluded(const Text& resource, const KueueSettings& settings);

}  // namespace runlens
