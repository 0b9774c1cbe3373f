#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "activity/gpus/gpu_use.h"
#include "model/run.h"
#include "model/verdict.h"

namespace runlens {

// What tells one failure of a run from the next. It stays the same through the restarts of a crash loop.
struct FailureKey {
  Cause plain_cause = Cause::kNone;  // As it is without logs.
  bool final = false;

  bool operator==(const FailureKey&) const = default;
};

// A namespace and a UID. The UID alone is not enough: any pod can claim any for an owner that was not read.
using RunKey = std::pair<Text, Text>;
inline RunKey RunKeyOf(const Run& run) { return {run.ns, run.uid}; }

// The verdicts that a server has reached with logs, so that rows can show the sharper cause. Thread-safe.
class Diagnoses {
 public:
  void Store(const Run& run, const FailureKey& key, const Verdict& verdict);
  // `plain` with the stored cause, reason and telling line, while the run still fails in the same way or is over.
  Verdict Sharpen(const Run& run, Verdict plain) const;
  void Forget(const RunKey& run);
  // On a MultiKueue manager: what its copy on a worker failed of. Sharpen gives that where the run itself shows less.
  void StoreCauseOfCopy(const Run& run, Cause cause);

  // The same for active runs. What was stored holds until one of its containers starts anew.
  // Returns whether its row can have changed.
  bool StoreActive(const Run& run, const Verdict& verdict, const std::optional<GpuUse>& gpu_use);
  // Nothing unless it has a cause.
  std::optional<Verdict> FindActive(const Run& run) const;
  bool WasChecked(const Run& run) const;
  // As of its last check. Only for a caller who may read its logs.
  std::optional<Progress> FindProgress(const Run& run) const;
  // Whether the progress of any run of that ClusterQueue tells when it will end.
  bool KnowsAnEndIn(const Text& cluster_queue) const;
  std::optional<GpuUse> FindGpuUse(const Run& run) const;
  void ForgetActive(const RunKey& run);

 private:
  struct Entry {
    FailureKey key;
    Cause cause;
    Phrase reason;  // Empty if the plain one holds.
    std::optional<Evidence> telling_line;
  };

  struct ActiveEntry {
    Time last_start;
    Cause cause = Cause::kNone;
    Phrase reason;
    std::optional<Progress> progress;
    std::optional<GpuUse> gpu_use;
    Text cluster_queue;
  };

  const ActiveEntry* FindActiveEntry(const Run& run) const;

  mutable std::mutex mutex_;
  std::map<RunKey, Entry> entries_;
  std::map<RunKey, Cause> causes_of_copies_;
  std::map<RunKey, ActiveEntry> active_;
  std::set<std::pair<Text, RunKey>> with_an_end_;  // Those of them whose progress has one, by ClusterQueue.
};

// Remembers what logs said about whose fault an exit was, so that a server reads each once. Thread-safe.
class ExitBlames {
 public:
  using Exit = std::pair<Text, Time>;  // A pod's UID, and when it failed.

  std::optional<bool> Find(const Exit& exit) const;
  void Store(const Exit& exit, bool can_be_nodes_fault);

 private:
  mutable std::mutex mutex_;
  std::map<Exit, bool> blames_;
};

}  // namespace runlens
