#pragma once

#include <string_view>

#include "base/json/json.h"
#include "cli/output.h"

namespace runlens {

// A reply of `top` as "table", "wide", "csv" or "name": its runs, or the devices of its one run.
void PrintTop(const Json& top, bool is_of_one_run, std::string_view format, Output& out);

}  // namespace runlens
