#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/brief_diagnoser.h"
#include "cluster/cluster.h"
#include "cluster/run_cursor.h"
#include "history/recording/outbox.h"

namespace runlens {

// Turns the changes of the inventory into observations, and keeps track of when it could see. Does no I/O, so a slow
// store makes it miss nothing. Not thread-safe.
class RunObserver {
 public:
  // Both must outlive it.
  RunObserver(Cluster& cluster, Outbox& outbox) : cluster_(&cluster), outbox_(&outbox) {}

  // Catches up with a bounded number of runs, and returns whether more are left.
  bool Look();
  // Has the next Look take that run first.
  void Hurry(const std::string& run_id) { first_.insert(run_id); }
  // For a store that has lost what it had.
  void StartOver();

 private:
  struct Known {
    RunPtr run;
    bool is_due = false;  // It is in the backlog.
    Time absent_since;    // For a run that is due. Not set after a gap.
  };

  std::vector<std::string> ChangedRuns(const Snapshot& snapshot);
  void NoteLeftovers(std::vector<std::string>& changed, const Snapshot& snapshot);
  RunPtr WithStrays(const RunPtr& run, const Run& before, const Snapshot& snapshot) const;
  void Retire(Known known, const Snapshot& snapshot, BriefDiagnoser& diagnoser);
  void Consider(const std::string& run_id, bool may_put_off, const Snapshot& snapshot, BriefDiagnoser& diagnoser);
  void Tell(Known& known, const Snapshot& snapshot, BriefDiagnoser& diagnoser);
  bool IsWatched(const Run& run) const;
  void KeepWatches(const Snapshot& snapshot);
  RunListing ListRuns(const Snapshot& snapshot) const;

  Cluster* cluster_;
  Outbox* outbox_;
  std::map<std::string_view, Known> known_;  // By the id in its own run.
  // By row: a store that is filled in that order writes half as many pages.
  std::multimap<std::int64_t, RunPtr> backlog_;
  std::set<std::string> first_;
  // The pods of a deleted Deployment outlast its ReplicaSet, and then look like a run of that one's. From its id to
  // that of the run which they are of.
  std::map<std::string, std::string> leftovers_;
  // Runs that no id leads to any more, but that still have pods on nodes.
  std::vector<Known> departing_;
  std::vector<WatchPeriod> watches_;  // Those that go on.
  RunCursor cursor_;
  bool sees_openrl_ = true;
  std::chrono::steady_clock::time_point next_listing_at_;
};

}  // namespace runlens
