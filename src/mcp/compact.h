#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/json/json.h"

namespace runlens {

// The part of a reply that stands at `path`, as an agent gets it: without the `dropped` paths and without members
// that are null or empty or the zeros of a series, with dates for Unix seconds, and with secrets masked in what a
// workload wrote.
Json Compact(const Json& value, const std::string& path, std::span<const std::string_view> dropped);

}  // namespace runlens
