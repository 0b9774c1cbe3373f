#include "logs/archives/archive_reader.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/backoff.h"
#include "logs/archives/entry_matcher.h"

namespace runlens {
namespace {

constexpr Duration kLongestPause = 2s;
// A quota's window is a minute.
constexpr Duration kPatience = 90s;
// One node's shipper can fall behind the others'. So some rounds, and the last, start much earlier.
constexpr int kRoundsBetweenLongOnes = 15;
constexpr Duration kLongestDelay = 10min;

class ArchiveReader : public LogReader {
 public:
  ArchiveReader(const LogArchive& archive, LogQuery query, FollowSource follow)
      : archive_(&archive), query_(std::move(query)), follow_(std::move(follow)) {}

  Result<std::optional<LogBatch>> Next() override {
    if (is_over_) return std::nullopt;
    LogBatch batch;
    if (!SleepFor(std::min(resume_at_ - SystemNow(), kLongestPause), query_.stop)) {
      return Fail(Code::kCancelled, "cancelled");
    }
    if (SystemNow() < resume_at_) return batch;
    if (!scan_) BeginRound();
    if (scan_) {
      if (const Result<void> stepped = Step(batch); !stepped) RETURN_IF_ERROR(Recover(stepped.error(), batch));
    }
    if (!scan_) {
      is_over_ = is_last_round_;
      resume_at_ = SystemNow() + archive_->pace().poll;
    }
    // Every round would repeat them.
    std::erase_if(batch.problems, [this](const std::string& problem) { return !reported_.insert(problem).second; });
    return batch;
  }

 private:
  void BeginRound() {
    is_last_round_ = !follow_;
    if (follow_) {
      FollowState state = follow_();
      // A deleted run has no selector any more, but its last lines are still on their way.
      if (!state.selector.pods.empty() || !state.ended) query_.selector = std::move(state.selector);
      if (!state.ended) ended_at_ = {};
      if (state.ended && !IsSet(ended_at_))
        ended_at_ = std::min(IsSet(state.ended_at) ? state.ended_at : Time::max(), query_.Now());
      is_last_round_ = state.ended && query_.Now() >= ended_at_ + archive_->pace().delay;
    }
    matcher_.emplace(query_);
    scan_ = matcher_->NewScan(false);
    if (!scan_) return;
    const bool is_long = ++rounds_ % kRoundsBetweenLongOnes == 0 || is_last_round_;
    const Time start = is_long && IsSet(horizon_) ? std::max(seen_since_, horizon_ - kLongestDelay) : horizon_;
    scan_->since = std::clamp(start, scan_->since, scan_->until);
    scan_->can_wait = true;
  }

  Result<void> Step(LogBatch& batch) {
    Time reached;
    Result<ArchiveStep> step = archive_->Step(*scan_, [&](const ArchiveEntry& entry) {
      reached = entry.time;
      if (!follow_) {
        Give(entry, batch);
      } else if (bool& was_given = seen_[{entry.time, entry.serial}]; !was_given) {
        was_given = Give(entry, batch);
      }
      horizon_ = std::max(horizon_, std::min(entry.time, query_.Now()) - archive_->pace().delay * 2);
      return true;
    });
    RETURN_IF_ERROR(step);
    Forget(std::min(horizon_, reached));
    batch.problems = std::move(step->problems);
    std::ranges::move(matcher_->TakeProblems(), std::back_inserter(batch.problems));
    last_success_at_ = SystemNow();
    backoff_.Reset();
    scan_->position = std::move(step->next);
    if (scan_->position.empty()) scan_.reset();
    return {};
  }

  bool Give(const ArchiveEntry& entry, LogBatch& batch) {
    std::optional<LogRecord> record = matcher_->RecordOf(entry);
    if (record) batch.records.push_back(std::move(*record));
    return record.has_value();
  }

  // Of the lines that are older than `before`, keeps only as many as a long round may read again.
  void Forget(Time before) {
    while (!seen_.empty()) {
      const Time oldest = seen_.begin()->first.first;
      const bool is_surplus = seen_.size() > archive_->pace().lines_read_again || oldest < horizon_ - kLongestDelay;
      if (oldest >= before || !is_surplus) return;
      seen_since_ = std::max(seen_since_, oldest + 1ns);
      seen_.erase(seen_.begin());
    }
  }

  // A store that has answered before gets time to come back.
  Result<void> Recover(const Error& error, LogBatch& batch) {
    const Duration patience = error.code == Code::kRateLimited || follow_ ? kPatience : kPatience / 9;
    const bool is_open_ended = follow_ && !follow_().ended;
    if (!IsRetryable(error.code) || !IsSet(last_success_at_) ||
        (!is_open_ended && SystemNow() > last_success_at_ + patience)) {
      return Failure(error);
    }
    batch.problems.push_back(error.message + "; trying again");
    resume_at_ = SystemNow() + backoff_.Next();
    return {};
  }

  const LogArchive* archive_;
  LogQuery query_;
  FollowSource follow_;
  std::optional<EntryMatcher> matcher_;
  std::optional<ArchiveScan> scan_;  // Set during a round.
  bool is_last_round_ = false;
  bool is_over_ = false;

  std::int64_t rounds_ = 0;
  Time horizon_;     // The next round starts here, unless it is a long one.
  Time seen_since_;  // From here on, `seen_` has all lines that were read, and whether each was given.
  std::map<std::pair<Time, std::uint64_t>, bool> seen_;
  std::set<std::string> reported_;
  Time resume_at_;
  Time last_success_at_;
  Time ended_at_;
  Backoff backoff_{1s, 15s};
};

}  // namespace

std::unique_ptr<LogReader> ReadArchive(const LogArchive& archive, LogQuery query, FollowSource follow) {
  return std::make_unique<ArchiveReader>(archive, std::move(query), std::move(follow));
}

}  // namespace runlens
