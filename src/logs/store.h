#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "kinds/pod_naming.h"
#include "logs/record.h"
#include "model/run.h"

namespace runlens {

// Whose lines to read. It comes from the inventory and never from a caller: it is all that a query can reach.
struct LogSelector {
  std::string ns;  // Empty only with a client id, for any namespace.
  // Known pods. The kubelet has no others. A pod that is only remembered needs no more than its name.
  std::vector<RunPod> pods;
  // Also the lines that carry this `openrl_client` label.
  std::string client_id;
  // If set, the only namespaces that lines may come from. A store's query names them, since even the place of a
  // cursor among lines that are dropped later would tell of those lines.
  std::optional<std::set<std::string, std::less<>>> readable;

  // The rest is for stores that outlive pods.
  std::vector<PodNamePattern> patterns;
  std::vector<std::string> foreign_pods;  // Names that `patterns` may match, but that are known to be another run's.
  std::vector<PodNamePattern> foreign_patterns;  // Names that another run could have given as well.
  std::string job_uid;  // Set for a Job: a line that is labelled with a Job's UID must have this one.
  Time not_before;      // What is older is from an earlier run of the same name.
  Time not_after;       // Set for a deleted run, whose name can be taken again.

  // For a sweep: a selector for each of its runs, which has these two set. The fields above then cover them all.
  std::vector<LogSelector> runs;
  std::string run_id;
  System system = System::kKubernetes;

  std::span<const LogSelector> EachRun() const { return runs.empty() ? std::span(this, 1) : std::span(runs); }
  bool MayRead(std::string_view from) const { return !readable || readable->contains(from); }
};

// Which of those lines are wanted.
struct LogFilter {
  std::string pod;
  std::string container;
  std::optional<std::int32_t> rank;
  bool previous = false;  // Only each container's run before its last restart.
  Time since;             // Inclusive, like `until`. Not set: no bound.
  Time until;
  std::string text;                  // A substring, in any ASCII case.
  std::vector<Severity> severities;  // Any of these. Empty: all.
};

struct LogQuery {
  LogSelector selector;
  LogFilter filter;
  std::stop_token stop;
  Clock clock;  // The cluster's, which stamps the lines. Empty: there is only this machine's, which can be far off.

  Time Now() const { return clock ? clock() : SystemNow(); }
};

struct LogBatch {
  std::vector<LogRecord> records;
  std::vector<std::string> problems;  // What the answer lacks, such as the lines of one unreadable pod.
  std::vector<LogGap> gaps;
};

struct LogPage : LogBatch {
  std::string next;  // The position to go on from; empty at the end. A short or empty page can have one.
};

// Lines, oldest first, in bounded memory. Not thread-safe, and must not outlive its store.
class LogReader {
 public:
  virtual ~LogReader() = default;

  // Nothing at the end. While it follows a quiet run, it gives an empty batch every few seconds.
  virtual Result<std::optional<LogBatch>> Next() = 0;
};

// A followed run as it is now.
struct FollowState {
  LogSelector selector;
  bool ended = false;  // It is over, or deleted.
  Time ended_at;       // If known.
};

// Called a few times a second, by the thread that calls Next. Empty: do not follow.
using FollowSource = std::function<FollowState()>;

struct TailRequest {
  PodPtr pod;
  std::string container;
  bool previous = false;  // Its run before the last restart. While it waits to restart, both are the crashed run.
  std::size_t max_lines = 200;
  std::size_t max_bytes = std::size_t{256} << 10U;  // Of text. The end is what is kept, even of a single line.
  bool cuts_first_line = false;                     // To fill `max_bytes`, where it would otherwise be left out.
  std::stop_token stop;
};

struct TailLine {
  Time time;
  std::string text;  // As printed: carriage returns, escape sequences, invalid UTF-8 and secrets included.
};

// A place that keeps what pods print. Thread-safe. An error says what to do about it, where that is known.
class LogStore {
 public:
  virtual ~LogStore() = default;

  // As the user names it, without credentials: "kubernetes", "loki:https://loki.example".
  virtual std::string Name() const = 0;
  virtual bool OutlivesPods() const { return false; }
  // Whether its tails now draw on a small quota that other readers share.
  virtual bool IsRationed() const { return false; }

  // At most `limit` lines, newest first, from `position`: empty, or the `next` of a page of the same query.
  // A position holds no state of this process and selects no pods. One that makes no sense is kInvalid.
  virtual Result<LogPage> Page(const LogQuery& query, std::size_t limit, std::string_view position) const = 0;

  // All lines, oldest first; then, with `follow`, new ones until the run ends.
  virtual std::unique_ptr<LogReader> Read(LogQuery query, FollowSource follow) const = 0;

  // The end of one container's log, oldest first. kNotFound if the log is gone or never began, and kForbidden
  // if it may not be read. An empty tail means that the container printed nothing.
  virtual Result<std::vector<TailLine>> Tail(const TailRequest& request) const = 0;
};

using LogStorePtr = std::shared_ptr<const LogStore>;

}  // namespace runlens
