#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "notify/sighting.h"

namespace runlens {

// A name for a sighting: `what` and the run. `at` is part of it for a run without a UID, whose name can be used again.
std::string SightingName(std::string_view what, const Run& run, Time at = {});

// Its latest start, its preemption and its end, as far as its objects give their times.
std::vector<Sighting> MomentsOf(const RunPtr& run, Time now);

// Whether it is over without having failed, and not merely being deleted.
bool HasEnded(const Run& run);

}  // namespace runlens
