#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "background/failure_diagnoser.h"
#include "cluster/cluster.h"
#include "cluster/run_cursor.h"
#include "notify/sighting.h"

namespace runlens {

struct EventRules {
  std::set<RunEvent> wanted = {RunEvent::kFailed, RunEvent::kStuck};
  Duration stuck_after = 10min;
};

// Turns what a server sees into sightings, each once. Whether one is news is for the ledger to say. Does no I/O.
// Not thread-safe.
class EventFinder {
 public:
  // `cluster` must be synced, and outlive it.
  EventFinder(Cluster& cluster, EventRules rules);

  Time started_at() const { return started_at_; }
  void NoteFailure(DiagnosedFailure failure);
  // Of an active run.
  void NoteCheck(Explained checked);
  // What is new since the last call. With `is_last`, also the failures that it was holding back.
  std::vector<Sighting> Look(bool is_last);
  // For each state that it has given: its name, and until when it counts as going on.
  std::map<std::string, Time> OngoingStates() const;

 private:
  struct State {
    Time since;
    Time seen_at;
    Duration ends_after{};
    bool is_given = false;
  };
  struct HeldFailure {
    Sighting sighting;
    std::chrono::steady_clock::time_point until;
    bool is_certain = false;  // It is given even if the run looks well again by then.
  };

  void Sweep(const Snapshot& snapshot, bool is_first);
  void ConsiderStuck(const RunPtr& run, Cause cause, const Snapshot& snapshot, bool is_first);
  void ReleaseFailures(const Snapshot& snapshot, bool is_last);
  void Give(Sighting sighting);
  Sighting StuckSighting(const RunPtr& run, Time at) const;
  bool Wants(RunEvent event) const { return rules_.wanted.contains(event); }
  Time before_start() const { return started_at_ - 1s; }

  Cluster* cluster_;
  EventRules rules_;
  Time started_at_;
  RunCursor cursor_;
  std::chrono::steady_clock::time_point next_sweep_at_;
  std::vector<Sighting> found_;
  std::map<std::string, State> states_;                         // By name.
  std::map<std::string, std::set<std::string>> given_moments_;  // Their names, by the run's id.
  std::map<RunKey, HeldFailure> held_;
  std::set<std::string> unchecked_;  // The ids of runs that were active at the start, and not seen to be well since.
};

}  // namespace runlens
