#include "logs/containers/container_page.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/parallel.h"
#include "logs/containers/container_gaps.h"
#include "logs/containers/container_reader.h"
#include "logs/position.h"

namespace runlens {
namespace {

// The lines just before a tail can be stamped a little later than its first one.
constexpr Duration kTailMargin = 100ms;

// A page ends at its oldest record. `span` is the time that it covered: a guess at what the next one will need.
struct PageEnd {
  LogRecord oldest;
  Duration span{};

  std::string Encode() const {
    const LogOrigin& origin = *oldest.origin;
    return PositionWriter()
        .Add(oldest.time)
        .Add(oldest.serial)
        .Add(static_cast<std::uint64_t>(span.count()))
        .Add(origin.ns)
        .Add(origin.pod)
        .Add(origin.container)
        .Take();
  }

  static Result<PageEnd> Decode(std::string_view position) {
    PositionReader reader(position);
    PageEnd end;
    end.oldest.time = reader.ReadTime();
    end.oldest.serial = reader.ReadNumber();
    end.span = std::min<Duration>(reader.ReadTime().time_since_epoch(), 24h);
    end.oldest.origin = std::make_shared<const LogOrigin>(
        LogOrigin{.ns = reader.ReadText(), .pod = reader.ReadText(), .container = reader.ReadText()});
    RETURN_IF_ERROR(reader.Finish());
    return end;
  }
};

// Keeps the newest of the records that it is offered. Thread-safe.
class NewestRecords {
 public:
  explicit NewestRecords(std::size_t capacity) : capacity_(capacity) {}

  void Offer(LogRecord record) {
    const std::scoped_lock lock(mutex_);
    if (heap_.size() == capacity_) {
      if (IsEarlier(record, heap_.front())) return;
      std::ranges::pop_heap(heap_, IsLater);
      heap_.pop_back();
    }
    heap_.push_back(std::move(record));
    std::ranges::push_heap(heap_, IsLater);
  }

  // Nothing older than this can get in. Not set while there is room.
  Time Floor() const {
    const std::scoped_lock lock(mutex_);
    return heap_.size() == capacity_ ? heap_.front().time : Time{};
  }

  std::vector<LogRecord> TakeNewestFirst() {
    std::ranges::sort_heap(heap_, IsLater);
    return std::move(heap_);
  }

 private:
  static bool IsLater(const LogRecord& later, const LogRecord& earlier) { return IsEarlier(earlier, later); }

  std::size_t capacity_;
  mutable std::mutex mutex_;
  std::vector<LogRecord> heap_;
};

// Finds the newest lines in two rounds. The first takes a cheap look at where they probably are. The second reads
// further back, and only in the containers whose look was too short to rule that out.
class PageSearch {
 public:
  PageSearch(const ContainerLogs& logs, const LogQuery& query, std::size_t limit, std::optional<PageEnd> before)
      : logs_(&logs), query_(&query), limit_(limit), before_(std::move(before)), newest_(limit + 1) {
    until_ = query.filter.until;
    if (before_ && (!IsSet(until_) || before_->oldest.time < until_)) until_ = before_->oldest.time;
  }

  // Returns the time up to which the container's lines are still unread; not set for all of them.
  Result<Time> Glance(const PodContainer& container) {
    if (logs_->IsRecording()) return until_;
    if (before_) {
      const Time since = std::max(query_->filter.since, until_ - before_->span * 2 - 1s);
      RETURN_IF_ERROR(ReadBetween(container, since, until_));
      return std::max(since - 1ns, Time(1ns));
    }
    const LogFilter& filter = query_->filter;
    const bool is_narrowed = IsSet(until_) || !filter.text.empty() || !filter.severities.empty();
    return is_narrowed ? until_ : ReadTail(container);
  }

  Result<void> ReadRest(const PodContainer& container, Time unread_until) {
    const Time since = std::max(query_->filter.since, newest_.Floor());
    if (IsSet(unread_until) && since > unread_until) return {};
    return ReadBetween(container, since, unread_until);
  }

  void Finish(LogPage& page) {
    page.records = newest_.TakeNewestFirst();
    if (page.records.size() <= limit_) return;
    page.records.resize(limit_);
    page.next = PageEnd{page.records.back(), page.records.front().time - page.records.back().time}.Encode();
  }

  // Those that lie within the finished `page`, so that each is told once, and at its place.
  std::vector<LogGap> GapsOf(const PodContainer& container, const LogPage& page) const {
    const Time from = page.next.empty() ? query_->filter.since : page.records.back().time;
    const auto seen = first_seen_.find(container.origin);
    std::vector<LogGap> gaps =
        FindGaps(*logs_, *query_, container, from, seen == first_seen_.end() ? Time() : seen->second);
    if (before_) std::erase_if(gaps, [this](const LogGap& gap) { return gap.before > before_->oldest.time; });
    return gaps;
  }

 private:
  void NoteFirstLine(const PodContainer& container, Time time) {
    const std::scoped_lock lock(mutex_);
    Time& first = first_seen_.try_emplace(container.origin, time).first->second;
    first = std::min(first, time);
  }

  void Offer(const StampedLine& line, const PodContainer& container) {
    if (line.time < newest_.Floor()) return;
    std::optional<LogRecord> record = RecordOf(line, container.origin, query_->filter);
    if (record && (!before_ || IsEarlier(*record, before_->oldest))) newest_.Offer(std::move(*record));
  }

  Result<Time> ReadTail(const PodContainer& container) {
    ContainerReader::Pass pass = ContainerReader::PassFor(*query_, container, *logs_);
    if (pass.runs == ContainerReader::Runs::kBoth) pass.runs = ContainerReader::Runs::kCurrent;
    pass.tail_lines = limit_ * 2 + 16;
    ContainerReader reader(*logs_);
    reader.Begin(container, pass);
    Time unread_until;
    while (true) {
      const Result<std::optional<StampedLine>> line = reader.NextLine();
      if (!line && line.error().code == Code::kNotFound) return unread_until;  // The previous run may still be there.
      RETURN_IF_ERROR(line);
      if (!*line) return unread_until;
      if (!IsSet(unread_until)) {
        NoteFirstLine(container, (*line)->time);
        unread_until = (*line)->time + kTailMargin;
      }
      if ((*line)->time > unread_until) Offer(**line, container);
    }
  }

  Result<void> ReadBetween(const PodContainer& container, Time since, Time until) {
    ContainerReader::Pass pass = ContainerReader::PassFor(*query_, container, *logs_);
    pass.since = since;
    pass.until = until;
    ContainerReader reader(*logs_);
    reader.Begin(container, pass);
    for (bool is_first = true;; is_first = false) {
      const Result<std::optional<StampedLine>> line = reader.NextLine();
      RETURN_IF_ERROR(line);
      if (!*line) return {};
      if (is_first) NoteFirstLine(container, (*line)->time);
      if ((*line)->time >= since && (!IsSet(until) || (*line)->time <= until)) Offer(**line, container);
    }
  }

  const ContainerLogs* logs_;
  const LogQuery* query_;
  std::size_t limit_;
  std::optional<PageEnd> before_;
  Time until_;
  NewestRecords newest_;  // One more than the limit, to tell whether another page follows.
  std::mutex mutex_;
  std::map<LogOriginPtr, Time> first_seen_;
};

}  // namespace

Result<LogPage> PageContainerLogs(const ContainerLogs& logs, const LogQuery& query, std::size_t limit,
                                  std::string_view position) {
  std::optional<PageEnd> before;
  if (!position.empty()) {
    Result<PageEnd> end = PageEnd::Decode(position);
    RETURN_IF_ERROR(end);
    before = std::move(*end);
  }
  PageSearch search(logs, query, limit, std::move(before));
  const std::vector<PodContainer> containers = ContainersOf(query, logs);
  std::vector<Result<Time>> glances(containers.size());
  ForEachInParallel(containers.size(), kParallelLogRequests,
                    [&](std::size_t i) { glances[i] = search.Glance(containers[i]); });
  std::vector<std::optional<Error>> errors(containers.size());
  ForEachInParallel(containers.size(), kParallelLogRequests, [&](std::size_t i) {
    const Result<void> rest = glances[i].and_then([&](Time unread) { return search.ReadRest(containers[i], unread); });
    if (!rest) errors[i] = rest.error();
  });
  LogPage page;
  RETURN_IF_ERROR(ReportUnread(query, containers, errors, page));
  search.Finish(page);
  std::vector<std::vector<LogGap>> gaps(containers.size());
  ForEachInParallel(containers.size(), kParallelLogRequests, [&](std::size_t i) {
    if (!errors[i]) gaps[i] = search.GapsOf(containers[i], page);
  });
  ReportGaps(gaps, page);
  return page;
}

}  // namespace runlens
