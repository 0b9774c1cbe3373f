#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <utility>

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
  // Only its cause and reason, and only while the run still fails in the same way or is over.
  std::optional<Verdict> Find(const Run& run, Cause plain_cause) const;
  void Forget(const RunKey& run);

 private:
  struct Entry {
    FailureKey key;
    Cause cause;
    Phrase reason;
  };

  mutable std::mutex mutex_;
  std::map<RunKey, Entry> entries_;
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
