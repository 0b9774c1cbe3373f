#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/rollout.h"

namespace runlens {

// The last word on a rollout.
struct Conclusion {
  enum class Outcome : std::uint8_t { kSucceeded, kFailed, kReverted, kCancelled, kTimedOut };

  Outcome outcome = Outcome::kFailed;
  std::string_view word;  // "DEPLOYED", "TIMED OUT"
  std::string text;
  Cause cause = Cause::kNone;
  std::string culprit;
};

// When to stop short of the system's own verdict.
struct WatchGoal {
  bool fail_fast = false;
  bool until_canary = false;
};

// Nothing while there is more to wait for.
std::optional<Conclusion> Conclude(const Rollout& rollout, const WatchGoal& goal);
// For a rollout that has no conclusion after `waited`.
Conclusion GiveUp(const Rollout& rollout, Duration waited);

// What an attempt that is not over waits for, in a few words.
std::string DescribeWait(const Attempt& attempt);
// "web v15"
std::string TitleOf(const Rollout& rollout);

}  // namespace runlens
