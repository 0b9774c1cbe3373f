#pragma once

#include <string>
#include "base/json/json.h"
#include "base/time.h"

namespace runlens {

// A reply's `expected_start` for a cell of a table: "in about 40m (25m to 2h)", "within 3h". Empty for null.
std::string StartInBrief(const Json& start, Time now);
// The same, with the run that it waits for and its basis.
std::string StartInWords(const Json& start, Time now);

}  // namespace runlens
