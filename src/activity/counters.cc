#include "activity/counters.h"
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

namespace runlens {

namespace {

// The frames in which one tally changed.
struct Trail {
  struct Point {
    std::size_t frame = 0;
    const Tally* tally = nullptr;
    std::int64_t done = 0;
  };

  std::vector<Point> points;
  std::size_t falls = 0;
  std::size_t laps = 0;  // How often it got to its end and started again.
  std::int64_t stride = 0;

  const Tally& last() const { return *points.back().tally; }

  void Add(std::size_t frame, const Tally& tally) {
    if (points.empty()) return points.push_back({frame, &tally, tally.value});
    const std::int64_t rise = tally.value - last().value;
    if (rise > 0) {
      stride = points.size() == 1 ? rise : std::min(rise, 2 * stride);
      return points.push_back({frame, &tally, points.back().done + rise});
    }
    // Ranks that share a log print the same steps, a little out of order.
    if (rise == 0 || (-rise <= 2 * stride && 2 * tally.value > last().value)) return;
    ++falls;
    const std::int64_t end = last().total.value_or(last().value);
    const bool has_lapped = tally.of == Tally::Of::kSteps && 2 * last().value >= end && 2 * tally.value <= last().value;
    if (has_lapped) {
      ++laps;
      return points.push_back({frame, &tally, points.back().done + end + rise});
    }
    // It went back to a checkpoint, or began anew.
    laps = 0;
    points = {{frame, &tally, tally.value}};
  }

  // A setting stays as it is, and a gauge goes up and down.
  bool Advances(const Frame& frame) const {
    const Tally& tally = last();
    const bool is_plain = frame.bar || (tally.confidence == Confidence::kHigh && tally.total);
    const std::size_t least = is_plain                                               ? 1
                              : tally.confidence == Confidence::kLow                 ? 4
                              : tally.confidence == Confidence::kHigh || tally.total ? 2
                                                                                     : 3;
    const bool is_only_summary = points.size() == 1 && tally.value == tally.total;
    return points.size() >= least && points.back().done > 0 && !is_only_summary && points.size() > 3 * falls;
  }
};

// What a log says once, for all its counters.
struct Context {
  std::span<const Frame> frames;
  std::span<const Statement> statements;
  std::optional<std::int64_t> total_steps;
  std::optional<std::int64_t> steps_per_epoch;
  const Trail* epochs = nullptr;
};

// Where a step stands among the epochs.
struct EpochPlace {
  std::int64_t done = 0;
  std::optional<std::int64_t> total;
};

std::optional<EpochPlace> EpochAt(std::size_t frame, const Context& context) {
  if (context.epochs == nullptr) return std::nullopt;
  const std::vector<Trail::Point>& points = context.epochs->points;
  const auto after = std::ranges::upper_bound(points, frame, {}, &Trail::Point::frame);
  if (after == points.begin()) return EpochPlace{.done = 0};
  const Trail::Point& point = *std::prev(after);
  const Statement& statement = context.statements[point.frame];
  const bool is_summary =
      statement.senses.Has(Senses::kMetric) && std::ranges::none_of(statement.tallies, [](const Tally& tally) {
        return tally.of == Tally::Of::kSteps && tally.confidence > Confidence::kLow;
      });
  const bool counts_from_zero = points.front().tally->value == 0;
  const bool is_done = point.tally->of == Tally::Of::kEpochsDone;
  return EpochPlace{point.tally->value - (is_done || counts_from_zero ? 0 : 1) + (is_summary && !is_done ? 1 : 0),
                    point.tally->total};
}

// Whether its count starts again with each epoch. Nothing while the log has not shown that either way.
std::optional<bool> IsWithinEpoch(const Trail& trail, const Context& context) {
  if (trail.laps > 0 || context.frames[trail.points.back().frame].is_nested) return true;
  if (context.epochs == nullptr) return false;
  const auto is_crossed = [&](const Trail::Point& epoch) {
    return &epoch != context.epochs->points.data() && epoch.frame > trail.points.front().frame &&
           epoch.frame <= trail.points.back().frame;
  };
  if (std::ranges::any_of(context.epochs->points, is_crossed)) return false;
  if (!trail.last().is_named_step) return true;
  return trail.last().total ? std::nullopt : std::optional(false);
}

// A first checkpoint or evaluation is likely at a round step.
bool IsFirstRoundStep(const Trail& trail) {
  const std::int64_t step = trail.last().value;
  const std::int64_t round = step % 1000 == 0 ? 1000 : 500;
  return step % round == 0 && step - round <= trail.points.front().tally->value && trail.stride < round;
}

void CountSteps(const Trail& trail, const Context& context, StepCounter& counter) {
  const Tally& last = trail.last();
  Progress& progress = counter.progress.emplace(Progress{.step = last.value, .total = last.total});
  const std::optional<bool> is_within_epoch = IsWithinEpoch(trail, context);
  const bool ends_first_lap = last.total && last.value + trail.stride >= *last.total && trail.laps == 0;
  counter.is_at_milestone = ends_first_lap || IsFirstRoundStep(trail);
  if (is_within_epoch == false) {
    if (!last.total && last.is_named_step && context.total_steps >= last.value) progress.total = context.total_steps;
    if (progress.total) counter.left = *progress.total - progress.step;
  }
  if (is_within_epoch != true) return;
  const std::optional<EpochPlace> epoch = EpochAt(trail.points.back().frame, context);
  constexpr std::int64_t kMostEpochs = 1'000'000;
  if (!last.total || !epoch || !epoch->total || epoch->done >= *epoch->total || *epoch->total > kMostEpochs) {
    progress.unit = Progress::Unit::kStepsInEpoch;
    return;
  }
  progress = {.step = (std::max<std::int64_t>(epoch->done, 0) * *last.total) + last.value,
              .total = *epoch->total * *last.total};
  counter.left = *progress.total - progress.step;
}

void CountPartsOfEpochs(const Context& context, StepCounter& counter) {
  constexpr double kMostSteps = 1e15;
  const double steps_in_part = static_cast<double>(context.steps_per_epoch.value_or(0)) / kPartsInEpoch;
  const double steps = static_cast<double>(counter.advances.back().done) * steps_in_part;
  counter.confidence = Confidence::kNone;
  if (steps < 1 || steps > kMostSteps) return;
  for (StepCounter::Advance& advance : counter.advances)
    advance.done = std::llround(static_cast<double>(advance.done) * steps_in_part);
  counter.confidence = Confidence::kLow;
  Progress& progress = counter.progress.emplace(Progress{.step = counter.advances.back().done});
  if (context.total_steps < progress.step) return;
  progress.total = context.total_steps;
  counter.left = *progress.total - progress.step;
}

StepCounter CounterOf(const Trail& trail, const Context& context) {
  const Tally& last = trail.last();
  StepCounter counter{.confidence = last.confidence};
  for (const Trail::Point& point : trail.points) counter.advances.push_back({point.frame, point.done});
  if (last.of == Tally::Of::kSteps) {
    CountSteps(trail, context, counter);
  } else if (last.of == Tally::Of::kPartsOfEpochs) {
    CountPartsOfEpochs(context, counter);
  } else {
    counter.progress = {.step = last.value, .total = last.total, .unit = Progress::Unit::kEpochs};
    const std::optional<EpochPlace> place = EpochAt(trail.points.back().frame, context);
    if (last.total) counter.left = std::max<std::int64_t>(*last.total - (place ? place->done : last.value), 0);
  }
  return counter;
}

// Whether `later` began after `counter` had stopped for good, as the next stage's does. An evaluation's does not.
bool IsSucceededBy(const StepCounter& counter, const StepCounter& later, std::span<const Frame> frames) {
  if (later.advances.front().frame <= counter.advances.back().frame || later.confidence < counter.confidence)
    return false;
  if (counter.is_complete()) return true;
  const Time began_at = frames[later.advances.front().frame].at;
  return later.confidence == Confidence::kHigh && IsSet(began_at) &&
         frames[later.advances.back().frame].at - began_at > 10min;
}

using Trails = std::map<std::string_view, Trail>;  // By their tallies' key.

Trails TrailsIn(std::span<const Statement> statements) {
  constexpr std::size_t kMostTrails = 256;
  Trails trails;
  for (std::size_t i = 0; i < statements.size(); ++i) {
    for (const Tally& tally : statements[i].tallies) {
      if (trails.size() >= kMostTrails)
        std::erase_if(trails, [](const auto& entry) { return entry.second.points.size() == 1; });
      if (trails.size() < kMostTrails || trails.contains(tally.key)) trails[tally.key].Add(i, tally);
    }
  }
  return trails;
}

// Whether nothing says that it counted the run's work, and it is over.
bool WasSetUp(const Trail& trail, const StepCounter& counter, const Trails& trails, std::span<const Frame> frames) {
  const Tally& last = trail.last();
  const Time ended_at = frames[trail.points.back().frame].at;
  const bool is_a_list = IsSet(ended_at) && ended_at - frames[trail.points.front().frame].at < 1s;
  if (last.confidence == Confidence::kLow && is_a_list) return true;
  const auto parts = trails.find("parts");
  const bool had_epochs = parts != trails.end() && parts->second.points.front().frame <= trail.points.back().frame;
  return counter.left == 0 && counter.confidence < Confidence::kHigh && last.of == Tally::Of::kSteps &&
         !last.is_named_step && !had_epochs;
}

Context ContextOf(std::span<const Frame> frames, std::span<const Statement> statements) {
  Context context{frames, statements};
  // A "total_steps" that changes counts the steps so far.
  std::set<std::int64_t> totals;
  for (const Statement& statement : statements) {
    if (statement.total_steps) totals.insert(*statement.total_steps);
    if (statement.steps_per_epoch) context.steps_per_epoch = statement.steps_per_epoch;
  }
  if (totals.size() == 1) context.total_steps = *totals.begin();
  return context;
}

}  // namespace

bool StepCounter::is_complete() const {
  const std::int64_t stride = advances.size() > 1 ? advances.back().done - advances[advances.size() - 2].done : 0;
  return left && *left <= stride;
}

std::optional<StepCounter> FindStepCounter(std::span<const Frame> frames, std::span<const Statement> statements) {
  Trails trails = TrailsIn(statements);
  // Where epochs have fractions, a whole one is merely among them.
  if (trails.contains("parts")) trails.erase("epoch");
  Context context = ContextOf(frames, statements);
  for (const std::string_view key : {"epoch", "epochs done"}) {
    if (const auto found = trails.find(key); found != trails.end()) context.epochs = &found->second;
  }
  std::vector<StepCounter> counters;
  for (const auto& [key, trail] : trails) {
    if (!trail.Advances(frames[trail.points.back().frame])) continue;
    StepCounter counter = CounterOf(trail, context);
    if (!WasSetUp(trail, counter, trails, frames)) counters.push_back(std::move(counter));
  }
  const auto weight = [&](const StepCounter& counter) {
    const auto succeeds = [&](const StepCounter& later) { return IsSucceededBy(counter, later, frames); };
    const bool is_overall = counter.progress && counter.progress->unit != Progress::Unit::kStepsInEpoch;
    return std::tuple(std::ranges::none_of(counters, succeeds), counter.confidence, counter.left.has_value(),
                      is_overall, counter.advances.size());
  };
  StepCounter* best = nullptr;
  for (StepCounter& counter : counters) {
    if (best == nullptr || weight(counter) > weight(*best)) best = &counter;
  }
  return best == nullptr ? std::nullopt : std::optional(std::move(*best));
}

}  // namespace runlens
