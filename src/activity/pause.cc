#include "activity/pause.h"
#include <algorithm>
#include <tuple>

namespace runlens {

namespace {

using Sequel = LogActivity::Sequel;

constexpr Duration kLeastPause = 10min;
// A first checkpoint, evaluation or compilation has no earlier one to be measured against.
constexpr Duration kPauseAtMilestone = 20min;
constexpr Duration kPauseInNewPhase = 30min;
constexpr Duration kPauseInSlowPhase = 1h;
constexpr int kUsualGaps = 5;
constexpr int kLongestGaps = 3;
// A program that prints no steps can be at work while one of its threads complains.
constexpr Duration kRetriesWithoutSteps = 30min;

Duration AllowedAfter(Sequel sequel, const Rhythm& rhythm) {
  if (sequel == Sequel::kNothing) return rhythm.is_at_milestone ? kPauseAtMilestone : kLeastPause;
  return sequel == Sequel::kSomethingElse && rhythm.has_total ? kPauseInNewPhase : kPauseInSlowPhase;
}

bool StillRepeats(const RepeatedError& error, Time now) {
  const Duration gap = (error.last_at - error.first_at) / static_cast<std::int64_t>(error.times);
  return now - error.last_at < std::max<Duration>(1min, kUsualGaps * gap);
}

// What any rank has begun since the last step. The line of a rank that prints no steps can come just before it.
Sequel SequelOfRun(std::span<const LogActivity* const> logs, const LogActivity& stepping) {
  Sequel sequel = stepping.sequel;
  for (const LogActivity* log : logs) {
    const bool has_ended_alone = log->sequel == Sequel::kEnd;
    if (!log->rhythm && !has_ended_alone && log->last_news_at > stepping.rhythm->last_advance_at - 1s)
      sequel = std::max(sequel, log->sequel);
  }
  return sequel;
}

}  // namespace

std::optional<Pause> MeasurePause(std::span<const LogActivity* const> logs, Time started_at, Time now,
                                  const ActivityLimits& limits) {
  Pause pause{.since = started_at};
  Duration by_pace{};
  Duration held_back{};
  bool has_other_counter = false;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const LogActivity& log = *logs[i];
    pause.since = std::max(pause.since, log.last_news_at);
    if (log.error && !pause.erring && StillRepeats(*log.error, now)) pause.erring = i;
    if (!log.rhythm || log.rhythm->is_complete || log.sequel == Sequel::kEnd) {
      has_other_counter |= log.rhythm || log.progress;
      continue;
    }
    by_pace = std::max({by_pace, kUsualGaps * log.rhythm->usual_gap, kLongestGaps * log.rhythm->longest_gap});
    held_back = std::max(held_back, log.rhythm->held_back);
    if (!pause.stepping || log.rhythm->last_advance_at > logs[*pause.stepping]->rhythm->last_advance_at)
      pause.stepping = i;
  }
  if (!pause.stepping) {
    if (!pause.erring || !logs[*pause.erring]->error->is_retried) return std::nullopt;
    pause.allowed = limits.stall_after.value_or(has_other_counter ? kPauseInSlowPhase : kRetriesWithoutSteps);
    return pause;
  }
  const LogActivity& stepping = *logs[*pause.stepping];
  // An error that began while it still took steps is not what stopped them.
  if (pause.erring && logs[*pause.erring]->error->first_at < stepping.rhythm->last_advance_at - 1min)
    pause.erring.reset();
  const Duration by_phase = pause.erring ? kLeastPause : AllowedAfter(SequelOfRun(logs, stepping), *stepping.rhythm);
  pause.allowed = limits.stall_after.value_or(std::max(by_pace, by_phase)) + held_back;
  return pause;
}

std::optional<std::size_t> FindLeadingLog(std::span<const LogActivity* const> logs) {
  const auto weight = [](const LogActivity* log) {
    const Progress progress = log->progress.value_or(Progress());
    return std::tuple(log->progress.has_value(), log->confidence, progress.expected_end, progress.last_step_at);
  };
  const auto best = std::ranges::max_element(logs, {}, weight);
  if (best == logs.end() || !(*best)->progress) return std::nullopt;
  return static_cast<std::size_t>(best - logs.begin());
}

}  // namespace runlens
