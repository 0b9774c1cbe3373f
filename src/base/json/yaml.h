#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/json.h"
#include "base/result.h"

namespace runlens {

// Reads each document of YAML (or JSON) `text`, leaving out empty ones. Plain scalars become booleans,
// numbers and nulls as in JSON; anchors and merge keys are resolved. An error names the line, counting
// `lines_before` the text too.
Result<std::vector<Json>> ParseYaml(std::string_view text, std::size_t lines_before = 0);
// The same for a file as people save it: see ReadTextFile and WithoutChatter.
Result<std::vector<Json>> ReadYamlFile(const std::string& path, std::size_t max_bytes);

// The line, from 1, of what the keys and indexes of `path` lead to in one of the documents that ParseYaml has found
// in `text`; or of the last thing on the way that is there.
std::size_t FindLineInYaml(std::string_view text, std::size_t document, const std::vector<std::string>& path);

// One YAML document that reads back as `value`, ending in a newline.
std::string ToYaml(const Json& value);

}  // namespace runlens
