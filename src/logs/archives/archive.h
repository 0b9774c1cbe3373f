#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "logs/store.h"

namespace runlens {

// A line as an outside store has it.
struct ArchiveEntry {
  Time time;
  std::uint64_t serial = 0;  // The same in every reply.
  LogOrigin origin;          // Without a role or a rank.
  std::string job_uid;       // If it is labelled with one.
  std::string pod_uid;       // The same.
  std::string client_id;
  std::string cluster;  // If it is labelled with one.
  Severity severity = Severity::kUnknown;
  bool is_graded = false;  // By the program that printed it. Otherwise `severity` counts only if the text has none.
  std::string text;
};

struct ArchiveScan {
  const LogQuery* query = nullptr;
  std::string pod_regex;        // RE2, of the whole name: at least the wanted pods. Empty if there are none.
  std::string short_pod_regex;  // For a store that refuses the above as too long. It can match more pods.
  Time since;                   // Inclusive, and both set.
  Time until;
  bool newest_first = true;
  std::size_t wanted = 0;  // How many entries will probably be taken. Zero: all.
  bool can_wait = false;   // For a quota, rather than fail.
  std::string position;    // Empty, or where the step before ended.
};

struct ArchiveStep {
  std::string next;  // Empty at the end.
  std::vector<std::string> problems;
};

// Returns whether it has room for another entry.
using EntrySink = std::function<bool(ArchiveEntry)>;

// A store that is searched by query and outlives pods. Thread-safe.
class LogArchive {
 public:
  struct Pace {
    Duration poll;                     // Between two looks for new lines.
    Duration delay;                    // How late most lines arrive.
    std::size_t lines_read_again = 0;  // How many can be read once more, now and then, to find those that came later.
  };

  virtual ~LogArchive() = default;

  virtual std::string Name() const = 0;
  virtual bool IsRationed() const { return false; }
  virtual Pace pace() const = 0;
  // Makes a few requests at most and hands `sink` the next entries in order, each once, until it is full. They may
  // be more than the query wants: whatever comes back is checked again.
  virtual Result<ArchiveStep> Step(const ArchiveScan& scan, const EntrySink& sink) const = 0;
};

// Adds filters, paging and following to `archive`. Tails come from `fresher` while it has them, unless it is null.
LogStorePtr StoreOfArchive(std::unique_ptr<const LogArchive> archive, LogStorePtr fresher);

// `text` as a string literal of LogQL and of Cloud Logging's filters, which share these escapes.
std::string QuoteForQuery(std::string_view text);

}  // namespace runlens
