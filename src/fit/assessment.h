#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>
#include "model/labels.h"
#include "model/verdict.h"
#include "model/workload.h"

namespace runlens {

enum class FitOutcome : std::uint8_t { kStarts, kPreempts, kWaits, kUnknown, kNever };  // From best to worst.
inline constexpr std::string_view kFitOutcomes[] = {"starts", "preempts", "waits", "unknown", "never"};

// What keeps a run from starting now.
struct Obstacle {
  FitOutcome outcome = FitOutcome::kNever;
  Cause cause = Cause::kNone;
  Phrase why;     // A clause: "it needs 8 GPUs, and queue vision has 4 free".
  Phrase advice;  // A sentence, or nothing.
  Text resource;  // That it is short of, if any.
};

// Something that an answer rests on, and that could not be known.
struct Caveat {
  enum class Overturns : std::uint8_t { kNothing, kAStart, kAnything };

  Phrase text;  // A clause.
  Overturns overturns = Overturns::kNothing;
  bool is_about_nodes = false;  // So Kueue's part of the answer stands.
};

// What would become of one manifest.
struct Assessment {
  std::optional<Obstacle> obstacle;  // The worst one.
  std::vector<Caveat> caveats;
  std::optional<bool> admitted;
  std::optional<bool> schedulable;

  Text local_queue;  // Empty if it bypasses Kueue.
  Text cluster_queue;
  std::int32_t priority = 0;
  std::vector<Labels> flavors;  // For each pod set, once admitted.
  std::int64_t pods_wanted = 0;
  std::int64_t pods_admitted = 0;
  std::vector<const Workload*> victims;
  const Workload* waiting = nullptr;  // Its Workload that is left in the queue.
  std::vector<Evidence> evidence;

  void Meet(Obstacle other) {
    if (!obstacle || other.outcome > obstacle->outcome) obstacle = std::move(other);
  }
  // If none of the caveats matters.
  FitOutcome likely_outcome() const {
    if (obstacle) return obstacle->outcome;
    return victims.empty() ? FitOutcome::kStarts : FitOutcome::kPreempts;
  }
  bool IsOverturnedBy(const Caveat& caveat) const {
    return caveat.overturns == Caveat::Overturns::kAnything ||
           (caveat.overturns == Caveat::Overturns::kAStart && !obstacle);
  }
  FitOutcome outcome() const {
    const auto is_decisive = [&](const Caveat& caveat) { return IsOverturnedBy(caveat); };
    return std::ranges::any_of(caveats, is_decisive) ? FitOutcome::kUnknown : likely_outcome();
  }
};

}  // namespace runlens
