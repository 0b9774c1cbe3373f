#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include "activity/limits.h"
#include "activity/log_activity.h"

namespace runlens {

// How long a run's logs have shown no work, and how long they may.
struct Pause {
  Time since;
  Duration allowed{};
  std::optional<std::size_t> stepping;  // The log whose counter stopped last. At least one of these two is set.
  std::optional<std::size_t> erring;    // A log that has only repeated an error since.

  bool IsHang(Time now) const { return now - since > allowed; }
};

// `logs` are those of one run, and `started_at` is when the newest of their containers started. Nothing where no length
// of time would prove a hang: it has no rhythm yet, or has done all its steps.
std::optional<Pause> MeasurePause(std::span<const LogActivity* const> logs, Time started_at, Time now,
                                  const ActivityLimits& limits);

// The log that best tells the run's progress. Of equals, it is the one that will end last.
std::optional<std::size_t> FindLeadingLog(std::span<const LogActivity* const> logs);

}  // namespace runlens
