#pragma once

#include <optional>
#include "base/time.h"

namespace runlens {

// How long a run may get nowhere before that is its cause.
struct ActivityLimits {
  std::optional<Duration> stall_after;  // Nothing: it adapts to the run's own pace.
  Duration idle_after = 30min;
};

}  // namespace runlens
