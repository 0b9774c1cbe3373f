#pragma once

#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace runlens {

struct LogWindow {
  Time since;  // Not set where none was given.
  Time until;
};

// Each is empty, an ISO 8601 time (UTC unless it names a zone), Unix seconds, or a duration such as "10m": for `until`
// that long before `now`, and for `since` that long before `until`. An error names the one that is wrong.
Result<LogWindow> ParseLogWindow(std::string_view since, std::string_view until, Time now);

}  // namespace runlens
