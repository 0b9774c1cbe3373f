#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "model/run.h"
#include "model/verdict.h"

namespace runlens {

// What tells one failure of a run from the next. It stays the same through the restarts of a crash loop.
struct FailureKey {
  Cause plain_cause = Cause::kNone;  // As it is without logs.
  bool final = false;

  bool operator==(const FailureKey&) const = default;
};

// The verdicts that a server has reached with logs, so that rows can show the sharper cause. Thread-safe.
class Diagnoses {
 public:
  void Store(const Run& run, const FailureKey& key, const Verdict& verdict);
  // Only its cause and reason, and only while the run still fails in the same way or is over.
  std::optional<Verdict> Find(const Run& run, Cause plain_cause) const;
  void Forget(const Text& uid);

 private:
  struct Entry {
    FailureKey key;
    Cause cause;
    Phrase reason;
  };

  mutable std::mutex mutex_;
  std::map<Text, Entry> entries_;  // By the run's UID.
};

}  // namespace runlens
