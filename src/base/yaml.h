#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"

namespace runlens {

// Reads each document of YAML (or JSON) `text`, leaving out empty ones. Plain scalars become booleans,
// numbers and nulls as in JSON; anchors and merge keys are resolved. An error names the line.
Result<std::vector<Json>> ParseYaml(std::string_view text);

// One YAML document that reads back as `value`, ending in a newline.
std::string ToYaml(const Json& value);

}  // namespace runlens
