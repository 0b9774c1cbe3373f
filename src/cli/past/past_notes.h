#pragma once

#include <string>

#include "base/json/json.h"
#include "cli/command.h"
#include "cli/output.h"

// What `history` and `usage` have in common.
namespace runlens {

// " in namespace vision", or nothing for all.
std::string InNamespaceOf(const Json& reply);
// The reply's errors, and then one warning for all its gaps.
Result<void> WarnOfErrorsAndGaps(const Json& reply, Output& out);

}  // namespace runlens
