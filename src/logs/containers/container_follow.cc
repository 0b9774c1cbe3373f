#include "logs/containers/container_follow.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "base/backoff.h"
#include "logs/containers/container_gaps.h"
#include "logs/containers/container_merge.h"

namespace runlens {
namespace {

using Steady = std::chrono::steady_clock;

// How long a line waits for earlier ones that are still on their way from other pods.
constexpr Duration kRound = 100ms;
constexpr Duration kLongestSilence = 2s;
// Pods can print while they shut down, but one on a lost node never stops "running".
constexpr Duration kGraceAfterEnd = 35s;
constexpr int kFailuresBeforeWarning = 3;
constexpr std::size_t kInboxBytes = std::size_t{1} << 20U;

// Where the threads of the containers leave their lines. When it is full they wait.
class Inbox {
 public:
  void Put(LogRecord record, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [this] { return !IsFull(); });
    bytes_ += sizeof(record) + record.message.size();
    records_.push_back(std::move(record));
    if (IsFull()) changed_.notify_all();
  }

  void Put(LogGap gap) {
    const std::scoped_lock lock(mutex_);
    gaps_.push_back(std::move(gap));
  }

  std::vector<LogGap> TakeGaps() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(gaps_, {});
  }

  std::vector<LogRecord> TakeAfter(Duration wait, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, wait, [this] { return IsFull(); });
    bytes_ = 0;
    changed_.notify_all();
    return std::exchange(records_, {});
  }

 private:
  bool IsFull() const { return bytes_ >= kInboxBytes; }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<LogRecord> records_;
  std::vector<LogGap> gaps_;
  std::size_t bytes_ = 0;
};

// A container that does not run prints nothing more until this changes.
using Stage = std::tuple<Text, std::int32_t, Time>;

Stage StageOf(const PodContainer& container) {
  const ContainerStatus* status = container.status();
  if (status == nullptr) return {container.pod->uid, 0, {}};
  return {container.pod->uid, status->restarts, std::max(status->state.finished_at, status->previous.finished_at)};
}

// One container. While `is_busy`, its thread owns `reader` and `outcome`.
struct Followed {
  std::unique_ptr<ContainerReader> reader;
  PodContainer container;        // As it was when the last pass began.
  std::optional<Stage> drained;  // The stage at which it was last read to its end.
  Result<void> outcome;
  int failures = 0;
  Backoff backoff{200ms, 5s};
  Steady::time_point next_try;
  std::atomic<bool> is_busy = false;
  std::jthread thread;
};

class ContainerFollower : public LogReader {
 public:
  ContainerFollower(const ContainerLogs& logs, LogQuery query, FollowSource follow)
      : logs_(&logs), query_(std::move(query)), follow_(std::move(follow)) {
    backlog_.emplace(logs, query_, true);
  }

  Result<std::optional<LogBatch>> Next() override {
    LogBatch batch;
    if (backlog_) {
      Result<std::optional<LogBatch>> old = backlog_->Next();
      if (old && *old) return old;
      // A log that is gone may be followed by a new one.
      if (!old && (old.error().code != Code::kNotFound || follow_().ended)) return old;
      if (!old) batch.problems.push_back(old.error().message);
      TakeOverBacklog();
    }
    if (is_over_) return std::nullopt;
    const Steady::time_point deadline = Steady::now() + kLongestSilence;
    while (!is_over_ && batch.records.empty() && batch.problems.empty() && Steady::now() < deadline) {
      if (query_.stop.stop_requested()) return Fail(Code::kCancelled, "cancelled");
      if (Steady::now() >= next_look_) RETURN_IF_ERROR(LookAtRun(batch));
      Release(inbox_.TakeAfter(is_over_ ? 0ms : kRound, query_.stop), batch);
      ReportGaps({inbox_.TakeGaps()}, batch);
    }
    return batch;
  }

 private:
  static std::string KeyOf(const LogOrigin& origin) { return origin.ns + '/' + origin.pod + '/' + origin.container; }

  void TakeOverBacklog() {
    for (ContainerMerge::Input& input : backlog_->TakeInputs()) {
      Followed& followed = followed_[KeyOf(*input.container.origin)];
      if (!input.has_failed && !input.container.is_running()) followed.drained = StageOf(input.container);
      has_read_ = has_read_ || input.reader->has_opened();
      followed.reader = std::move(input.reader);
      followed.container = std::move(input.container);
    }
    backlog_.reset();
  }

  // Starts a pass for each container that may have new lines, and notices the end.
  Result<void> LookAtRun(LogBatch& batch) {
    next_look_ = Steady::now() + kRound * 2;
    FollowState state = follow_();
    bool has_work = false;
    for (auto& [key, followed] : followed_) {
      if (followed.is_busy) {
        has_work = true;
      } else if (followed.thread.joinable()) {
        RETURN_IF_ERROR(EndPass(followed, batch));
      }
    }
    for (const PodContainer& container : ContainersOf({std::move(state.selector), query_.filter}, *logs_)) {
      Followed& followed = followed_[KeyOf(*container.origin)];
      if (followed.thread.joinable()) continue;
      if (!container.is_running() && followed.drained == StageOf(container)) continue;
      has_work = has_work || !state.ended || followed.failures < kFailuresBeforeWarning;
      if (Steady::now() >= followed.next_try) BeginPass(followed, container);
    }
    if (!state.ended) {
      ended_at_ = {};
    } else if (!IsSet(ended_at_)) {
      ended_at_ = IsSet(state.ended_at) ? std::min(state.ended_at, query_.Now()) : query_.Now();
      // However long ago it ended, the passes that just began get a moment.
      ended_at_ = std::max(ended_at_, query_.Now() - kGraceAfterEnd + kLongestSilence);
    }
    const bool has_waited = query_.Now() > std::max(ended_at_ + kGraceAfterEnd, last_line_at_ + kLongestSilence);
    is_over_ = state.ended && (!has_work || has_waited);
    return {};
  }

  void BeginPass(Followed& followed, const PodContainer& container) {
    ContainerReader::Pass pass = ContainerReader::PassFor(query_, container, *logs_);
    // It may have restarted while we were not connected, and its status may not say so yet.
    if (followed.container.pod != nullptr) pass.runs = ContainerReader::Runs::kBoth;
    pass.follow = pass.will_return = container.is_running();
    if (followed.reader == nullptr) followed.reader = std::make_unique<ContainerReader>(*logs_);
    followed.container = container;
    followed.is_busy = true;
    followed.thread = std::jthread([this, &followed, pass](const std::stop_token& stop) mutable {
      pass.stop = stop;
      followed.reader->Begin(followed.container, pass);
      followed.outcome = Drain(*followed.reader, stop);
      followed.is_busy = false;
    });
  }

  Result<void> Drain(ContainerReader& reader, const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      Result<std::optional<LogRecord>> record = reader.NextRecord(query_.filter);
      if (std::optional<LogGap> gap = reader.TakeGap()) inbox_.Put(*std::move(gap));
      RETURN_IF_ERROR(record);
      if (!*record) break;
      inbox_.Put(std::move(**record), stop);
    }
    return {};
  }

  Result<void> EndPass(Followed& followed, LogBatch& batch) {
    followed.thread.join();
    if (followed.outcome && !followed.container.is_running()) followed.drained = StageOf(followed.container);
    if (followed.reader->has_opened()) {
      has_read_ = true;
      followed.failures = 0;
      followed.backoff.Reset();
    }
    followed.next_try = Steady::now() + followed.backoff.Next();
    if (followed.outcome) return {};
    const LogOrigin& origin = *followed.container.origin;
    const Failure failure = Wrap(followed.outcome.error(), "follow the log of {}/{}", origin.pod, origin.container);
    if (++followed.failures != kFailuresBeforeWarning) return {};
    // With nothing to show for it, waiting for a right that we lack would look like a quiet run.
    if (failure.value().code == Code::kForbidden && !has_read_) return failure;
    batch.problems.push_back(failure.value().message);
    return {};
  }

  // Lets out the lines of the round before, and those of this one that are no later.
  void Release(std::vector<LogRecord> fresh, LogBatch& batch) {
    // Old lines that are still on their way put off the end. A client that goes on printing does not.
    if (!fresh.empty() && fresh.back().time <= ended_at_ + kGraceAfterEnd) last_line_at_ = query_.Now();
    const Time due = held_.empty() ? Time{} : held_.back().time;
    std::ranges::move(fresh, std::back_inserter(held_));
    std::ranges::stable_sort(held_, {}, &LogRecord::time);
    const auto end = is_over_ ? held_.end() : std::ranges::upper_bound(held_, due, {}, &LogRecord::time);
    std::move(held_.begin(), end, std::back_inserter(batch.records));
    held_.erase(held_.begin(), end);
  }

  const ContainerLogs* logs_;
  LogQuery query_;
  FollowSource follow_;
  std::optional<ContainerMerge> backlog_;
  std::vector<LogRecord> held_;  // By time.
  Steady::time_point next_look_;
  Time ended_at_;
  Time last_line_at_;
  bool has_read_ = false;  // Some container's log was open once.
  bool is_over_ = false;
  Inbox inbox_;
  // By name and not UID, as the kubelet is asked by name. Last, so that its threads end before what they use.
  std::map<std::string, Followed> followed_;
};

}  // namespace

std::unique_ptr<LogReader> FollowContainerLogs(const ContainerLogs& logs, LogQuery query, FollowSource follow) {
  return std::make_unique<ContainerFollower>(logs, std::move(query), std::move(follow));
}

}  // namespace runlens
