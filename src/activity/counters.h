#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>
#include "activity/counts.h"
#include "model/progress.h"

namespace runlens {

// The counter that tells how far a run has got.
struct StepCounter {
  struct Advance {
    std::size_t frame = 0;
    std::int64_t done = 0;  // It never falls: earlier epochs are added.
  };

  std::vector<Advance> advances;  // Oldest first, and never empty.
  Confidence confidence = Confidence::kLow;
  // Without its pace and times. Nothing for a counter that shows life, but no step.
  std::optional<Progress> progress;
  std::optional<std::int64_t> left;  // Until the run ends, in the unit of `done`.
  bool is_at_milestone = false;

  // The last step is often not printed.
  bool is_complete() const;
};

// Follows each number that may count work through a log, and picks the one that does. One statement for each frame.
std::optional<StepCounter> FindStepCounter(std::span<const Frame> frames, std::span<const Statement> statements);

}  // namespace runlens
