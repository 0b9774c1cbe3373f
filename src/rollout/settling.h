#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "base/time.h"
#include "model/rollout.h"

namespace runlens {

inline constexpr Duration kDefaultSettle = 15s;

// A container or a task of a new version, for which nothing vouches but that it runs.
struct Unproven {
  std::string id;
  std::string role;   // The same in each replica. Empty where the replicas can be of different versions.
  std::string place;  // "pod web-0"
  std::string doubt;  // "container main has no readiness probe"
  Time started_at;    // Not set while it does not run.
  bool has_restarted = false;
};

// Holds back a success until what is unproven has stayed up. It remembers earlier looks. Not thread-safe.
//
// A start is dated by a node's clock, which can be off. So one that happens during the watch counts from when it
// was first seen, which also allows for the time that the node takes to report an exit.
class Settling {
 public:
  explicit Settling(Duration period) : period_(period) {}

  // Call it at the start of each look, with the time by the server's clock.
  void SetTime(Time now);
  // Call it at each look, whatever the stage. An attempt that has come up is put back under way while it must wait.
  void Hold(std::span<const Unproven> unproven, Attempt& attempt);
  // For an attempt that has come up, and is back under way for another reason than its age.
  void Withhold(const Attempt& attempt) { held_.insert(attempt.version); }
  Time now() const { return now_; }
  bool IsEnough(Duration uptime) const { return uptime >= period_; }
  // Whether a replica that has been up this long spares those that join it their wait.
  bool VouchesForOthers(Duration uptime) const;
  // Whether what ran between these times has stayed up for long enough. `until` is not set while it runs.
  bool HasLasted(Time from, Time until) const;
  // Whether `attempt` came up at an earlier look, and has not settled since.
  bool Holds(const Attempt& attempt) const { return held_.contains(attempt.version); }

 private:
  struct Start {
    Time reported;
    Time counted;
  };

  Duration UptimeOf(const Unproven& one);

  Duration period_;
  Time first_look_at_;
  Time now_;
  std::map<std::string, Start> starts_;  // By id.
  std::set<std::string> held_;           // Versions.
};

}  // namespace runlens
