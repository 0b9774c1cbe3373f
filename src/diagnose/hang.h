#pragma once

#include <optional>
#include "diagnose/run_activity.h"

namespace runlens {

// `hung`, from logs alone: it has stopped for far longer than its own pace and pauses, or only repeats an error.
std::optional<Verdict> ExplainHang(const Inquiry& inquiry, const RunActivity& activity);

// For the sentence on a run that has no cause: "; at step 760 of 5,000, 33 steps/s, about 2m left". Can be empty.
Phrase DescribeActivity(const Inquiry& inquiry, const RunActivity& activity);

}  // namespace runlens
