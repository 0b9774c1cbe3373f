#pragma once

#include "base/json/json.h"
#include "cli/output.h"
#include "operations/operation.h"

// Replies of `why` as text. A command in them gets the flags of `settings` that take it to the same source.
namespace runlens {

void PrintWhy(const Json& why, const Arguments& settings, bool is_wide, Output& out);
void PrintSweep(const Json& sweep, const Arguments& settings, bool is_wide, Output& out);

}  // namespace runlens
