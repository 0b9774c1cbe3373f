#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "activity/frames.h"
#include "activity/vocabulary.h"

namespace runlens {

// A number in one frame that may count work.
struct Tally {
  enum class Of : std::uint8_t {
    kSteps,
    kEpochs,         // The one that has begun.
    kEpochsDone,     // A bar's, or that of an epoch's summary.
    kPartsOfEpochs,  // In millionths, from "epoch: 0.68".
  };

  std::string key;  // The same in each frame that shows the same counter.
  Of of = Of::kSteps;
  std::int64_t value = 0;
  std::optional<std::int64_t> total;
  Confidence confidence = Confidence::kLow;
  bool is_named_step = false;  // It is called a step or an iteration.
};

inline constexpr double kPartsInEpoch = 1e6;

// What one frame says.
struct Statement {
  std::vector<Tally> tallies;
  std::optional<std::int64_t> total_steps;  // "max_steps=2000"
  std::optional<std::int64_t> steps_per_epoch;
  Senses senses;
  std::size_t shape = 0;  // A hash of its words, without its numbers.
};

Statement ReadStatement(const Frame& frame);

}  // namespace runlens
