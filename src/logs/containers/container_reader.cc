#include "logs/containers/container_reader.h"

#include <algorithm>
#include <ranges>

#include "base/text/wording.h"
#include "logs/message.h"

namespace runlens {
namespace {

// A progress bar is one long line whose end matters. The kubelet rotates a log before it gets this large.
constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20U;
constexpr std::size_t kMaxTimestampBytes = 40;
// Standard output and standard error are stamped apart and then written to one file, so times can step back a little.
constexpr Duration kMaxDisorder = 2s;
constexpr std::size_t kRecentTimestamps = 256;
constexpr int kMaxBreaks = 3;

// The best guess at when a line was printed, for a log that has no timestamps.
Time StartOfRun(const PodContainer& container, bool previous) {
  if (const ContainerStatus* status = container.status()) {
    const Time start = previous || status->state.is_waiting() ? status->previous.started_at : status->state.started_at;
    if (IsSet(start)) return start;
  }
  return std::max(container.pod->created_at, Time(1s));
}

std::string WhyNothingIsThere(const LogQuery& query) {
  const LogFilter& filter = query.filter;
  for (const RunPod& member : query.selector.pods) {
    for (const ContainerStatus& status : member.pod->statuses) {
      if (filter.previous || !WantsOrigin(filter, OriginOf(member, status.name))) continue;
      if (status.state.is_waiting() && !status.state.reason.empty() && status.state.reason != "PodInitializing") {
        return fmt::format("no container has started: {}/{} waits with {}", member.pod->name, status.name,
                           status.state.reason);
      }
    }
  }
  return filter.previous ? "no container has restarted, so there is no previous instance" : "no container has started";
}

}  // namespace

bool PodContainer::has_restarted() const {
  const ContainerStatus* now = status();
  return now != nullptr && (now->restarts > 0 || now->previous.is_terminated());
}

bool PodContainer::has_started() const {
  const ContainerStatus* now = status();
  // A pod that ran but reports nothing is worth asking for.
  if (now == nullptr) return !pod->node.empty() && pod->phase != Pod::Phase::kPending;
  return now->state.is_running() || now->state.is_terminated() || has_restarted();
}

bool PodContainer::is_running() const { return status() != nullptr && status()->state.is_running(); }

PodContainer ContainerOf(const LogSelector& run, const RunPod& member, std::string_view name) {
  LogOrigin origin = OriginOf(member, name);
  origin.run_id = run.run_id;
  return {member.pod, std::make_shared<const LogOrigin>(std::move(origin))};
}

std::vector<PodContainer> ContainersOf(const LogQuery& query, const ContainerLogs& logs) {
  std::vector<PodContainer> containers;
  for (const LogSelector& run : query.selector.EachRun()) {
    for (const RunPod& member : run.pods) {
      if (member.pod->spec == nullptr || !run.MayRead(member.pod->ns)) continue;
      for (const Container& declared : member.pod->spec->containers) {
        PodContainer container = ContainerOf(run, member, declared.name);
        const bool can_have_log = query.filter.previous ? container.has_restarted() : container.has_started();
        if (WantsOrigin(query.filter, *container.origin) && (can_have_log || logs.IsRecording())) {
          containers.push_back(std::move(container));
        }
      }
    }
  }
  return containers;
}

Result<void> ReportUnread(const LogQuery& query, const std::vector<PodContainer>& containers,
                          const std::vector<std::optional<Error>>& errors, LogBatch& batch) {
  if (query.stop.stop_requested()) return Fail(Code::kCancelled, "cancelled");
  constexpr std::size_t kMostNamed = 5;
  std::size_t read = 0;
  std::vector<Error> unread;
  for (std::size_t i = 0; i < containers.size(); ++i) {
    const bool is_expected = query.filter.previous ? containers[i].has_restarted() : containers[i].has_started();
    if (!errors[i]) {
      ++read;
    } else if (is_expected || errors[i]->code != Code::kNotFound) {
      unread.push_back(Wrap(*errors[i], "read the log of {}", containers[i].origin->Name()).value());
    }
  }
  if (read == 0 && !unread.empty()) {
    Error error = unread.front();
    if (unread.size() > 1) error.message += fmt::format(" (and {} failed)", Count(std::ssize(unread) - 1, "other log"));
    return Failure(std::move(error));
  }
  if (read == 0) batch.problems.push_back(WhyNothingIsThere(query));
  for (const Error& error : unread | std::views::take(kMostNamed)) batch.problems.push_back(error.message);
  if (unread.size() > kMostNamed) {
    const auto more = static_cast<std::int64_t>(unread.size() - kMostNamed);
    batch.problems.push_back(fmt::format("{} could not be read either", Count(more, "more log")));
  }
  return {};
}

std::optional<LogRecord> RecordOf(const StampedLine& line, const LogOriginPtr& origin, const LogFilter& filter) {
  if (!WantsTime(filter, line.time)) return std::nullopt;
  LogRecord record{.time = line.time, .origin = origin, .serial = line.serial, .truncated = line.truncated};
  if (!FillRecord(record, line.text, filter)) return std::nullopt;
  return record;
}

ContainerReader::Pass ContainerReader::PassFor(const LogQuery& query, const PodContainer& container,
                                               const ContainerLogs& logs) {
  const Runs whole = container.has_restarted() || logs.IsRecording() ? Runs::kBoth : Runs::kCurrent;
  return {.runs = query.filter.previous ? Runs::kPrevious : whole,
          .since = query.filter.since,
          .until = query.filter.until,
          .stop = query.stop};
}

void ContainerReader::Begin(PodContainer container, Pass pass) {
  Close();
  container_ = std::move(container);
  pass_ = std::move(pass);
  runs_left_ = pass_.runs == Runs::kBoth ? std::vector{Runs::kCurrent, Runs::kPrevious} : std::vector{pass_.runs};
  has_opened_ = has_found_place_ = false;
  breaks_ = 0;
}

Result<std::optional<StampedLine>> ContainerReader::NextLine() {
  while (!runs_left_.empty()) {
    if (!lines_) {
      if (const Result<void> opened = Open(); !opened) {
        RETURN_IF_ERROR(Recover(opened.error()));
        continue;
      }
    }
    Result<std::optional<StampedLine>> line = ReadOpenRun();
    if (line && *line) return line;
    Close();
    if (line) {
      runs_left_.pop_back();
    } else {
      RETURN_IF_ERROR(Recover(line.error()));
    }
  }
  return std::nullopt;
}

Result<std::optional<LogRecord>> ContainerReader::NextRecord(const LogFilter& filter) {
  while (true) {
    const Result<std::optional<StampedLine>> line = NextLine();
    RETURN_IF_ERROR(line);
    if (!*line) return std::nullopt;
    if (std::optional<LogRecord> record = RecordOf(**line, container_.origin, filter)) return record;
  }
}

Result<void> ContainerReader::Open() {
  const bool previous = runs_left_.back() == Runs::kPrevious;
  ContainerLogRequest request{.previous = previous, .follow = pass_.follow && !previous, .stop = pass_.stop};
  request.since = last_given_ ? std::max(pass_.since, last_given_->time - kMaxDisorder) : pass_.since;
  if (last_given_) request.since = std::min(request.since, last_given_->time);
  if (!last_given_) request.tail_lines = pass_.tail_lines;
  Result<std::unique_ptr<ByteStream>> stream = logs_->Open(*container_.pod, container_.origin->container, request);
  RETURN_IF_ERROR(stream);
  stream_ = std::move(*stream);
  lines_.emplace(*stream_, kMaxLineBytes);
  has_opened_ = true;
  line_time_ = StartOfRun(container_, previous);
  is_catching_up_ = last_given_.has_value();
  return {};
}

Result<std::optional<StampedLine>> ContainerReader::ReadOpenRun() {
  while (true) {
    const Result<std::optional<Line>> line = lines_->Next();
    RETURN_IF_ERROR(line);
    if (!*line) return std::nullopt;
    if (!(*line)->terminated && pass_.will_return && runs_left_.back() == Runs::kCurrent) return std::nullopt;
    const StampedLine printed = Parse(**line);
    if (IsSet(pass_.until) && printed.time - kMaxDisorder > pass_.until && !logs_->IsRecording()) return std::nullopt;
    const bool was_given = WasGiven(printed);
    has_found_place_ = true;
    if (was_given) continue;
    last_given_ = Place{printed.time, printed.serial};
    newest_given_ = std::max(newest_given_, printed.time);
    breaks_ = 0;
    return printed;
  }
}

// Decides how to go on after `error`, or gives it back.
Result<void> ContainerReader::Recover(const Error& error) {
  // Either run can be missing, as long as the other is there.
  if (error.code == Code::kNotFound && breaks_ == 0 && (runs_left_.size() > 1 || has_opened_)) {
    runs_left_.pop_back();
    return {};
  }
  // A follower tries again by itself, once it has looked for a restart.
  const bool can_resume = error.code == Code::kUnavailable && has_opened_ && !pass_.follow && breaks_ < kMaxBreaks;
  if (can_resume && SleepFor(500ms * breaks_++, pass_.stop)) return {};
  runs_left_.clear();
  return Failure(error);
}

void ContainerReader::Close() {
  lines_.reset();
  stream_.reset();
  recent_.clear();
  newest_read_ = {};
}

StampedLine ContainerReader::Parse(const Line& line) {
  std::string_view text = line.text;
  const std::string_view first = text.substr(0, std::min(text.find(' '), kMaxTimestampBytes));
  if (const std::optional<Time> time = ParseRfc3339(first); time && IsSet(*time)) {
    line_time_ = *time;
    text.remove_prefix(std::min(first.size() + 1, text.size()));
  }
  return {.time = line_time_, .serial = SerialAt(line_time_), .text = text, .truncated = line.truncated};
}

std::uint64_t ContainerReader::SerialAt(Time time) {
  if (time <= newest_read_) {
    const auto same = std::ranges::find(recent_.rbegin(), recent_.rend(), time, &Place::time);
    if (same != recent_.rend()) return ++same->serial;
  }
  newest_read_ = std::max(newest_read_, time);
  if (recent_.size() == kRecentTimestamps) recent_.pop_front();
  recent_.push_back({time, 0});
  return 0;
}

// A log is only ever added to, so all that follows the last given line is new. If that line is not in this log, which
// is then a later run or a rotated file, the first newer line tells.
bool ContainerReader::WasGiven(const StampedLine& line) {
  if (!is_catching_up_) return false;
  if (line.time > newest_given_) {
    is_catching_up_ = false;
    const bool is_same_run = StartOfRun(container_, runs_left_.back() == Runs::kPrevious) + 1s < last_given_->time;
    if (is_same_run && !has_found_place_) {
      gap_ = {container_.origin, line.time, LogGap::Certainty::kLikely,
              fmt::format("lines of {} before {} may be gone: the kubelet rotated its log while it was not being read",
                          container_.origin->Name(), FormatRfc3339(line.time))};
    }
    return false;
  }
  if (line.time == last_given_->time && line.serial == last_given_->serial) is_catching_up_ = false;
  return true;
}

}  // namespace runlens
