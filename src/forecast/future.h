#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>
#include "admission/simulator.h"
#include "forecast/timing.h"

namespace runlens {

// One way in which things can go.
struct Future {
  enum class Ground : std::uint8_t { kHistory, kProgress, kLimit, kGuess };

  struct End {
    Time at = kNoTime;
    Ground ground = Ground::kHistory;
  };
  struct Arrival {
    Time at;
    const Workload* workload = nullptr;
  };
  struct Start {
    Time at = kNoTime;
    const Workload* after = nullptr;   // The last to end before it.
    Ground ground = Ground::kHistory;  // Of that end.
    std::size_t ends_before = 0;
  };

  std::size_t most_events = 0;
  // `admitted_at` is as for Timings.
  std::function<End(const Workload& workload, Time admitted_at)> end_of;
  std::function<Arrival()> next_arrival;  // Optional. In order of time, and without a Workload after the last.
};

struct PlayedFuture {
  std::vector<Future::Start> starts;  // For each that was wanted.
  std::vector<const Workload*> ends;  // In order.
};

// Runs the simulator forward until all of `wanted` have been admitted, or the future's events are spent.
PlayedFuture Play(Simulator simulator, const Future& future, std::span<const Workload* const> wanted);

// The future in which each run ends at its limit, or earlier if most like runs do.
Future UsualFuture(Timings& timings, Time now);

}  // namespace runlens
