#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "cluster/run_cursor.h"
#include "operations/runs/run_row.h"
#include "operations/runs/summary.h"

namespace runlens {

// Numbers the changes of runs' rows, keeping only each run's last. All streams share it, so a change is
// noticed once however many follow it. Thread-safe.
class ChangeFeed {
 public:
  struct Position {
    std::uint64_t change = 0;
    std::uint64_t joined_at = 0;  // Removals up to here are of runs that the reader never saw.
  };

  struct Change {
    std::string run_id;
    // A small number that stands for the run, so that a reader can remember it in one bit. Another run gets it only
    // after this one's removal is forgotten.
    std::size_t slot = 0;
  };

  // Catches up with the runs that changed in `snapshot`. One of them can change why thousands wait, so the waiting
  // runs are looked at again too, but a few at a call and at a bounded rate. Returns whether to call again soon.
  bool Refresh(const Snapshot& snapshot, RowMaker& maker);
  // Has the next Refresh look at a run again, whose row has changed for a reason outside the inventory.
  void Touch(const std::string& run_id);

  Position Start() const;
  // Whether removals that `position` has yet to see were forgotten, so that the reader has to start over.
  bool HasLost(const Position& position) const;
  // Moves `position` over the next changes, at most `most`, and returns them.
  std::vector<Change> Next(Position& position, std::size_t most) const;
  // Nothing for a run that it does not know.
  std::optional<Change> Find(const std::string& run_id) const;
  RunCounts Count(const Scope& scope, const Visibility& visibility, const std::vector<std::string>& left_out) const;

 private:
  struct Entry {
    std::uint64_t change = 0;
    std::size_t slot = 0;
    std::size_t row_hash = 0;  // Zero once the run has gone.
    std::optional<std::pair<System, Text>> counted_in;
    Lifecycle lifecycle = Lifecycle::kEnded;
    Cause cause = Cause::kNone;
  };

  // A pass over the waiting runs that is under way.
  struct Sweep {
    std::optional<RunPosition> after;
    Duration spent{};
  };

  void ContinueSweep(std::size_t most, const Snapshot& snapshot, RowMaker& maker);
  void Revisit(const std::string& run_id, const Snapshot& snapshot, RowMaker& maker);
  Entry& EntryOf(const std::string& run_id);
  void Tally(const Entry& entry, std::int64_t times);
  void ForgetOldRemovals();

  mutable std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::map<std::uint64_t, Change> changes_;
  std::map<std::uint64_t, std::string> removals_;
  std::map<std::pair<System, Text>, RunCounts> counts_;  // By namespace.
  std::vector<std::size_t> free_slots_;
  std::set<std::string> touched_;
  std::uint64_t last_change_ = 0;
  std::uint64_t forgotten_through_ = 0;
  RunCursor cursor_;
  std::uint64_t swept_version_ = 0;
  std::optional<Sweep> sweep_;
  std::chrono::steady_clock::time_point next_sweep_at_;
};

}  // namespace runlens
