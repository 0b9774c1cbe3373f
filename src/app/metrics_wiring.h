#pragma once

#include <string_view>
#include <vector>

#include "cli/command.h"
#include "metrics/publishing.h"

namespace runlens {

// Checks the settings that `metrics` and `serve` share. Contacts nothing.
Result<Publishing> WirePublishing(const Arguments& settings, const std::vector<std::string_view>& endpoints);

// The duration at `key`, or else the usual one between scrapes.
Result<Duration> ScrapeInterval(const Arguments& arguments, std::string_view key);

}  // namespace runlens
