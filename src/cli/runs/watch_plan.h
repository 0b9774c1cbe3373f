#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "cli/command.h"
#include "rollout/conclusion.h"
#include "rollout/settling.h"

// What watching one run and watching a sweep have in common.
namespace runlens {

using Steady = std::chrono::steady_clock;

struct WatchPlan {
  WatchGoal goal;
  std::optional<Duration> timeout;
  Duration settle = kDefaultSettle;
  std::string evaluation;  // Empty: runs were named.

  // Without --timeout, a job can take for ever.
  Duration TimeoutOf(bool is_batch) const { return timeout.value_or(is_batch ? Duration::max() : Duration(30min)); }
};

Result<WatchPlan> ReadWatchPlan(const Arguments& arguments);
ExitCode ExitCodeOf(Conclusion::Outcome outcome);

// A restart of the server is no verdict, so a watch keeps trying until its time is up.
class Outage {
 public:
  // Warns when an outage begins. Fails once it is no use to go on.
  Result<void> BearWith(const Error& error, Duration left);
  void End();

 private:
  std::optional<Steady::time_point> since_;
};

}  // namespace runlens
