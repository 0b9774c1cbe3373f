#include "logs/archives/archive.h"

#include <algorithm>
#include <ranges>

#include <atomic>
#include "base/text/utf8.h"
#include "logs/archives/archive_reader.h"
#include "logs/archives/entry_matcher.h"
#include "logs/tail_buffer.h"

namespace runlens {
namespace {

// A search that finds little hands back a short page rather than use up a quota or a caller's patience.
constexpr int kMaxStepsInPage = 10;
constexpr Duration kMaxPageTime = 20s;

// Whether many of the entries that a store sends will be dropped.
bool IsSparse(const LogFilter& filter) { return !filter.severities.empty() || !filter.text.empty() || filter.previous; }

// When the wanted run of a container printed. Its status has the times to the second.
LogFilter FilterOfTail(const TailRequest& request) {
  LogFilter filter{.pod = request.pod->name.str(), .container = request.container};
  const ContainerStatus* status = request.pod->FindStatus(request.container);
  if (status == nullptr) return filter;
  const ContainerState& run = request.previous || status->state.is_waiting() ? status->previous : status->state;
  filter.since = run.started_at;
  if (IsSet(run.finished_at)) filter.until = run.finished_at + 1s;
  return filter;
}

class ArchiveStore : public LogStore {
 public:
  ArchiveStore(std::unique_ptr<const LogArchive> archive, LogStorePtr fresher)
      : archive_(std::move(archive)), fresher_(std::move(fresher)) {}

  std::string Name() const override { return archive_->Name(); }
  bool OutlivesPods() const override { return true; }
  bool IsRationed() const override { return archive_->IsRationed() && (fresher_ == nullptr || has_fresher_failed_); }

  Result<LogPage> Page(const LogQuery& query, std::size_t limit, std::string_view position) const override {
    EntryMatcher matcher(query);
    LogPage page;
    Result<ArchiveStep> end = Search(query, matcher, limit, position, [&](const ArchiveEntry& entry) {
      std::optional<LogRecord> record = matcher.RecordOf(entry);
      if (record) page.records.push_back(std::move(*record));
      return record.has_value();
    });
    RETURN_IF_ERROR(end);
    page.next = std::move(end->next);
    page.problems = std::move(end->problems);
    // The wrong project, or a shipper that is down, looks like a silent run.
    const bool found_nothing = position.empty() && page.records.empty() && page.next.empty() && page.problems.empty();
    if (found_nothing && !IsSparse(query.filter) && !IsSet(query.filter.since)) {
      page.problems.push_back(Name() + " has no lines of these pods");
    }
    return page;
  }

  std::unique_ptr<LogReader> Read(LogQuery query, FollowSource follow) const override {
    return ReadArchive(*archive_, std::move(query), std::move(follow));
  }

  Result<std::vector<TailLine>> Tail(const TailRequest& request) const override {
    // The lines that explain a crash are the last to reach an archive.
    if (fresher_ != nullptr) {
      Result<std::vector<TailLine>> tail = fresher_->Tail(request);
      has_fresher_failed_ = !tail;
      if (tail) return tail;
    }
    Result<std::vector<TailLine>> tail = SearchTail(request);
    if (!tail) return Wrap(tail.error(), "read the log of {}/{}", request.pod->name, request.container);
    return tail;
  }

 private:
  // Offers entries to `take`, newest first, until it has taken `limit` of them.
  Result<ArchiveStep> Search(const LogQuery& query, EntryMatcher& matcher, std::size_t limit, std::string_view position,
                             const std::function<bool(const ArchiveEntry&)>& take) const {
    ArchiveStep end;
    std::optional<ArchiveScan> scan = matcher.NewScan(true);
    if (!scan || limit == 0) return end;
    scan->position = position;
    bool is_sparse = IsSparse(query.filter);
    const Time deadline = SystemNow() + kMaxPageTime;
    std::size_t taken = 0;
    for (int steps = 0; steps < kMaxStepsInPage && taken < limit && SystemNow() < deadline; ++steps) {
      scan->wanted = is_sparse ? 0 : limit - taken;
      Result<ArchiveStep> step = archive_->Step(*scan, [&](const ArchiveEntry& entry) {
        const bool is_taken = take(entry);
        is_sparse = is_sparse || !is_taken;
        return (taken += is_taken ? 1 : 0) < limit;
      });
      if (!step && taken == 0) return step;
      if (!step) {
        end.problems.push_back(step.error().message);
        break;
      }
      std::ranges::move(step->problems, std::back_inserter(end.problems));
      scan->position = std::move(step->next);
      if (scan->position.empty()) break;
    }
    end.next = std::move(scan->position);
    std::ranges::move(matcher.TakeProblems(), std::back_inserter(end.problems));
    return end;
  }

  Result<std::vector<TailLine>> SearchTail(const TailRequest& request) const {
    const LogQuery query{{.ns = request.pod->ns.str(), .pods = {{request.pod}}, .not_before = request.pod->created_at},
                         FilterOfTail(request),
                         request.stop};
    if (request.previous && !IsSet(query.filter.until)) return Fail(Code::kNotFound, "it has no previous instance");
    EntryMatcher matcher(query);
    std::vector<TailLine> newest_first;
    RETURN_IF_ERROR(Search(query, matcher, request.max_lines, {}, [&](const ArchiveEntry& entry) {
      if (matcher.OriginOf(entry) == nullptr) return false;
      newest_first.push_back({entry.time, entry.text});
      return true;
    }));
    // Silence cannot be told from lines that never arrived.
    if (newest_first.empty()) return Fail(Code::kNotFound, "{} has none of its lines", Name());
    TailBuffer tail(request);
    for (const TailLine& line : std::views::reverse(newest_first)) {
      tail.Add(line.time, std::string_view(line.text).substr(0, line.text.find_last_not_of('\n') + 1));
    }
    return tail.Take();
  }

  std::unique_ptr<const LogArchive> archive_;
  LogStorePtr fresher_;
  mutable std::atomic<bool> has_fresher_failed_ = false;  // The last time.
};

}  // namespace

LogStorePtr StoreOfArchive(std::unique_ptr<const LogArchive> archive, LogStorePtr fresher) {
  return std::make_shared<ArchiveStore>(std::move(archive), std::move(fresher));
}

std::string QuoteForQuery(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : ValidUtf8(text)) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      if (c == '"' || c == '\\') quoted += '\\';
      quoted += c;
    }
  }
  return quoted + '"';
}

}  // namespace runlens
