#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include "base/time.h"

namespace runlens {

// How far a run has got, by its own log.
struct Progress {
  enum class Unit : std::uint8_t {
    kSteps,
    kStepsInEpoch,  // The count starts again, so its total does not say when the run ends.
    kEpochs,
  };

  std::int64_t step = 0;
  std::optional<std::int64_t> total;
  Unit unit = Unit::kSteps;
  std::optional<double> steps_per_second;
  Time last_step_at;  // Not set if the log does not tell, like `expected_end`.
  Time expected_end;
};

inline constexpr std::string_view kProgressUnits[] = {"steps", "steps_in_epoch", "epochs"};

}  // namespace runlens
