#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "logs/archive.h"

namespace runlens {

// Decides which entries of an outside store a query wants, whatever the store made of its own query.
// Not thread-safe.
class EntryMatcher {
 public:
  // `query` must outlive the matcher.
  explicit EntryMatcher(const LogQuery& query);
  EntryMatcher(const EntryMatcher&) = delete;
  EntryMatcher& operator=(const EntryMatcher&) = delete;
  ~EntryMatcher();

  // A scan of the query's pods and window. Nothing if no line can match.
  std::optional<ArchiveScan> NewScan(bool newest_first) const;

  // Null unless `entry` is from a wanted container and time.
  LogOriginPtr OriginOf(const ArchiveEntry& entry);
  std::optional<LogRecord> RecordOf(const ArchiveEntry& entry);
  // About pods that were left out because they could be another run's.
  std::vector<std::string> TakeProblems() { return std::exchange(problems_, {}); }

 private:
  struct Patterns;

  const RunPod* FindPod(const LogOrigin& origin) const;
  std::optional<LogOrigin> Identify(const ArchiveEntry& entry);
  bool IsOfPreviousRun(const ArchiveEntry& entry) const;
  std::string PodRegex() const;

  const LogQuery* query_;
  std::unique_ptr<Patterns> patterns_;
  std::map<std::string, LogOriginPtr> origins_;  // Null for one that is not wanted.
  std::vector<std::string> problems_;
};

}  // namespace runlens
