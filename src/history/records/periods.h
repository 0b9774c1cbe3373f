#pragma once

#include <vector>

#include "history/records/record.h"

namespace runlens {

// A recorder that has not written for this long is taken to be down.
inline constexpr Duration kLongestWatchSilence = 20s;

// The same times, in order, with those that touch joined and empty ones dropped.
std::vector<Period> UnionOf(std::vector<Period> periods);

// The parts of `window` in which some system that `watches` know of was not recorded.
std::vector<Period> GapsIn(const Period& window, const std::vector<WatchPeriod>& watches, Time now);

// When the runs of a namespace were last recorded. Not set if they never were.
Time LastRecorded(System system, std::string_view ns, const std::vector<WatchPeriod>& watches);
// The same, but `now` while they are still being recorded.
Time KnownUntil(System system, std::string_view ns, const std::vector<WatchPeriod>& watches, Time now);

}  // namespace runlens
