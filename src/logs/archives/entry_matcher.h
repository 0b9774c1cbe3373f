#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "logs/archives/archive.h"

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
  // About lines that could be another run's.
  std::vector<std::string> TakeProblems();

 private:
  struct Patterns;
  struct Part;
  // What is known of one container, whatever the time.
  struct Source {
    LogOriginPtr origin;  // Null if it is not wanted.
    // For a pod that is known only by the form of its name: the pattern, and those of other runs that fit as well.
    const PodNamePattern* pattern = nullptr;
    std::vector<const PodNamePattern*> rivals;
    // Set where the run's pod of this name has another UID or node. From its creation on, the name is its alone.
    Time foreign_since;
    bool differs_only_in_node = false;
  };

  LogOriginPtr OriginInSweep(const ArchiveEntry& entry);
  bool FitsPattern(const std::string& pod) const;
  void CompareWithPod(const ArchiveEntry& entry, Source& source);
  const RunPod* FindPod(const LogOrigin& origin) const;
  std::optional<LogOrigin> Identify(const ArchiveEntry& entry, Source& source) const;
  bool IdentifyByName(LogOrigin& origin, Source& source) const;
  bool IsBeyondDoubt(const Source& source, const ArchiveEntry& entry);
  void Report(std::string problem);
  bool IsOfPreviousRun(const ArchiveEntry& entry) const;
  std::vector<std::string> PodRegexes() const;

  const LogQuery* query_;
  std::unique_ptr<Patterns> patterns_;
  std::map<std::string, Source> sources_;
  std::vector<std::unique_ptr<Part>> parts_;  // One for each run of a sweep.
  std::map<std::string, std::vector<EntryMatcher*>> parts_by_pod_;
  std::string pod_on_other_node_;  // One whose namesake's lines were left out for their node alone.
  bool has_seen_own_node_ = false;
  std::string cluster_;  // Of the first line that names one.
  std::set<std::string> reported_;
  std::vector<std::string> problems_;
};

}  // namespace runlens
