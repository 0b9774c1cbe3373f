#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace runlens {

// The ID of the evaluation, whole or its start, that `nomad job run`, `job dispatch`, `job periodic force`,
// `job revert` or `job scale` has printed. Anything else is kInvalid.
Result<std::string> EvaluationIdIn(std::string_view output);

// Whether `text` is a UUID, or at least the first two digits of one.
bool IsEvaluationId(std::string_view text);

}  // namespace runlens
