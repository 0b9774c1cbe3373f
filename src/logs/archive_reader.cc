#include "logs/archive_reader.h"

#include <algorithm>
#include <set>

#include "base/backoff.h"
#include "logs/entry_matcher.h"

namespace runlens {
namespace {

constexpr Duration kLongestPause = 2s;
// A quota's window is a minute.
constexpr Duration kPatience = 90s;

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
        ended_at_ = std::min(IsSet(state.ended_at) ? state.ended_at : Time::max(), SystemNow());
      is_last_round_ = state.ended && SystemNow() >= ended_at_ + archive_->pace().delay;
    }
    matcher_.emplace(query_);
    scan_ = matcher_->NewScan(false);
    if (!scan_) return;
    scan_->since = std::clamp(horizon_, scan_->since, scan_->until);
    scan_->can_wait = true;
  }

  Result<void> Step(LogBatch& batch) {
    Time reached;
    Result<ArchiveStep> step = archive_->Step(*scan_, [&](const ArchiveEntry& entry) {
      reached = entry.time;
      std::optional<LogRecord> record = matcher_->RecordOf(entry);
      if (record && (!follow_ || seen_.emplace(record->time, record->Id()).second)) {
        batch.records.push_back(std::move(*record));
      }
      horizon_ = std::max(horizon_, std::min(entry.time, SystemNow()) - archive_->pace().delay * 2);
      return true;
    });
    RETURN_IF_ERROR(step);
    seen_.erase(seen_.begin(), seen_.lower_bound({std::min(horizon_, reached), 0}));
    batch.problems = std::move(step->problems);
    std::ranges::move(matcher_->TakeProblems(), std::back_inserter(batch.problems));
    last_success_at_ = SystemNow();
    backoff_.Reset();
    scan_->position = std::move(step->next);
    if (scan_->position.empty()) scan_.reset();
    return {};
  }

  // A store that has answered before gets time to come back.
  Result<void> Recover(const Error& error, LogBatch& batch) {
    const Duration patience = error.code == Code::kRateLimited || follow_ ? kPatience : kPatience / 9;
    const bool is_open_ended = follow_ && !follow_().ended;
    if (!MayPass(error.code) || !IsSet(last_success_at_) ||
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

  Time horizon_;                                   // The next round starts here.
  std::set<std::pair<Time, std::uint64_t>> seen_;  // The lines since then.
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
