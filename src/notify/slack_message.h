#pragma once

#include <string>
#include <vector>

#include "base/json/json.h"

namespace runlens {

// The body for an incoming webhook of Slack. `events` are alike, at least one, and as a plain webhook would get them.
// Nothing in them can mention anyone, or become markup or a link.
std::string SlackMessage(const std::vector<Json>& events);

}  // namespace runlens
