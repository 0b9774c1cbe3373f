#include "activity/log_activity.h"
#include <algorithm>
#include <map>
#include <set>
#include <vector>
#include "activity/counters.h"
#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {

namespace {

// A buffered stream is written many lines at a time, and then only the last of them has its own time.
constexpr Duration kBurst = 50ms;
constexpr std::size_t kMomentsInRhythm = 4;
constexpr Duration kRecent = 30min;
constexpr std::size_t kLeastRecentMoments = 5;
constexpr std::size_t kLeastRepeats = 4;
// containerd holds an unfinished line until it has 20 KiB, and then passes on 16 KiB.
constexpr double kHeldBackBytes = 24 << 10U;
constexpr std::size_t kPassedOnBytes = 16 << 10U;

constexpr std::string_view kTrainersSummary = "train_runtime";  // Hugging Face's.

struct Moment {
  Time at;
  std::int64_t done = 0;
  std::size_t frame = 0;
};

double InSeconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
Duration OfSeconds(double seconds) { return SecondsToDuration(static_cast<std::int64_t>(std::min(seconds, 1e12))); }

// Without times, as in Nomad's logs, a bar still has its own clock.
std::vector<Moment> MomentsOf(const StepCounter& counter, std::span<const Frame> frames, bool by_bars_clock) {
  std::vector<Moment> moments;
  Time burst_began_at;
  for (const StepCounter::Advance& advance : counter.advances) {
    const Frame& frame = frames[advance.frame];
    const Time at = by_bars_clock && frame.bar ? Time(1h) + frame.bar->elapsed : frame.at;
    if (!IsSet(at)) continue;
    if (by_bars_clock && at < burst_began_at) moments.clear();
    if (!moments.empty() && at < burst_began_at + kBurst) {
      moments.back() = {std::max(at, moments.back().at), advance.done, advance.frame};
      continue;
    }
    moments.push_back({at, advance.done, advance.frame});
    burst_began_at = at;
  }
  // The first step takes in the start-up, or leaps to where a resumed run had got.
  if (moments.size() > 2 && moments.front().done == 0) moments.erase(moments.begin());
  return moments;
}

std::span<const Moment> RecentOf(std::span<const Moment> moments) {
  std::size_t count = std::min(moments.size(), kLeastRecentMoments);
  while (count < moments.size() && moments.back().at - moments[moments.size() - count - 1].at < kRecent) ++count;
  return moments.last(count);
}

std::optional<double> PaceOf(std::span<const Moment> recent) {
  if (recent.size() < 2 || recent.back().at - recent.front().at < 1s || recent.back().done <= recent.front().done)
    return std::nullopt;
  return static_cast<double>(recent.back().done - recent.front().done) /
         InSeconds(recent.back().at - recent.front().at);
}

Progress ProgressOf(const StepCounter& counter, std::span<const Frame> frames) {
  Progress progress = *counter.progress;
  const Frame& last = frames[counter.advances.back().frame];
  progress.last_step_at = last.at;
  const bool by_bars_clock = last.bar && !IsSet(last.at);
  const std::vector<Moment> moments = MomentsOf(counter, frames, by_bars_clock);
  progress.steps_per_second = PaceOf(RecentOf(moments));
  if (!progress.steps_per_second || counter.left.value_or(0) == 0 || by_bars_clock) return progress;
  const std::int64_t left = *counter.left + counter.advances.back().done - moments.back().done;
  progress.expected_end = moments.back().at + OfSeconds(static_cast<double>(left) / *progress.steps_per_second);
  return progress;
}

Duration HeldBackFor(const LogTail& tail, std::span<const Frame> frames, std::span<const Moment> recent) {
  const Frame& last = frames[recent.back().frame];
  if (!last.is_redrawn || last.is_nested) return {};
  // A log that ends in a whole frame, in mid-bar, is from a runtime that passes on each write.
  const bool is_mid_bar = last.bar && last.bar->count < last.bar->total && last.text.ends_with(']');
  const bool is_whole =
      (tail.lines.size() > 1 || !tail.is_first_cut) && tail.lines.back().text.size() % kPassedOnBytes != 0;
  if (&last == &frames.back() && is_mid_bar && is_whole) return {};
  double bytes = 0;
  for (const Frame& frame : frames.subspan(recent.front().frame + 1, recent.back().frame - recent.front().frame)) {
    if (frame.is_redrawn && !frame.is_nested && frame.bar.has_value() == last.bar.has_value())
      bytes += static_cast<double>(frame.bytes);
  }
  return OfSeconds(InSeconds(recent.back().at - recent.front().at) * kHeldBackBytes / std::max(bytes, 1.0));
}

std::optional<Rhythm> RhythmOf(const StepCounter& counter, const LogTail& tail, std::span<const Frame> frames) {
  const std::vector<Moment> moments = MomentsOf(counter, frames, /*by_bars_clock=*/false);
  if (moments.size() < kMomentsInRhythm || moments.back().frame != counter.advances.back().frame) return std::nullopt;
  // A loop over data can end at any count, and the real work can begin in silence.
  const bool is_known_work =
      counter.confidence == Confidence::kHigh || !counter.progress || counter.progress->unit == Progress::Unit::kEpochs;
  if (!is_known_work && !counter.left) return std::nullopt;
  std::vector<Duration> gaps;
  for (std::size_t i = 1; i < moments.size(); ++i) gaps.push_back(moments[i].at - moments[i - 1].at);
  std::ranges::sort(gaps);
  constexpr Duration kLongestGap = 24h * 365;
  return Rhythm{.last_advance_at = moments.back().at,
                .usual_gap = std::min(gaps[gaps.size() / 2], kLongestGap),
                .longest_gap = std::min(gaps.back(), kLongestGap),
                .held_back = std::min(HeldBackFor(tail, frames, RecentOf(moments)), kLongestGap),
                .has_total = counter.left.has_value(),
                .is_complete = counter.is_complete(),
                .is_at_milestone = counter.is_at_milestone};
}

// The lines before it tell whether it is part of a private key.
std::string Quotable(std::span<const Frame> frames, std::size_t index) {
  constexpr std::size_t kLinesBefore = 8;
  constexpr std::size_t kLongestQuote = 300;
  std::vector<std::string> lines;
  for (std::size_t i = index - std::min(index, kLinesBefore); i <= index; ++i) lines.push_back(frames[i].text);
  MaskSecretsInLines(lines);
  return CutInMiddle(Trim(lines.back()), kLongestQuote);
}

LogActivity::Sequel SequelOf(const Frame& frame, Senses senses) {
  using enum LogActivity::Sequel;
  if (senses.Has(Senses::kError | Senses::kRetry | Senses::kWarning)) return kNothing;
  const bool ends_training = senses.Has(Senses::kEnd) && senses.Has(Senses::kTraining) && !senses.Has(Senses::kEpoch);
  if (ends_training || Contains(frame.text, kTrainersSummary) ||
      ContainsIgnoringCase(frame.text, "early stopping at") ||
      ContainsIgnoringCase(frame.text, "early stopping triggered"))
    return kEnd;
  return senses.Has(Senses::kSlowPhase) ? kSlowPhase : kSomethingElse;
}

// Reads what a log has printed since its last step.
class Aftermath {
 public:
  Aftermath(std::span<const Frame> frames, std::span<const Statement> statements, const StepCounter* counter)
      : frames_(frames), statements_(statements) {
    if (counter == nullptr) return;
    last_step_ = news_ = counter->advances.back().frame;
    for (std::size_t i = counter->advances.front().frame; i <= *last_step_; ++i) usual_.insert(statements[i].shape);
    if (Contains(frames[*last_step_].text, kTrainersSummary)) sequel_ = LogActivity::Sequel::kEnd;
  }

  void AddTo(LogActivity& activity, Time now) {
    for (std::size_t i = last_step_ ? *last_step_ + 1 : 0; i < frames_.size(); ++i) Read(i);
    activity.has_chattered = !frames_.empty() && news_ != frames_.size() - 1;
    if (frames_.empty()) return;
    // Without any, there can have been some just before the tail.
    const Frame& news = frames_[news_.value_or(0)];
    activity.last_news_at = IsSet(news.at) ? news.at : now;
    activity.last_news = Quotable(frames_, news_.value_or(0));
    activity.sequel = sequel_;
    for (const auto& [shape, places] : repeats_) {
      if (places.size() < std::max(kLeastRepeats, activity.error ? activity.error->times + 1 : 0)) continue;
      const Frame& last = frames_[places.back()];
      activity.error = {Quotable(frames_, places.back()), places.size() + 1, activity.last_news_at, last.at,
                        is_retried_};
    }
  }

 private:
  void Read(std::size_t index) {
    const Statement& statement = statements_[index];
    const Senses senses = statement.senses;
    const bool is_indented = frames_[index].text.starts_with("  ") && !frames_[index].bar;
    const bool continues_error =
        is_in_error_ && (is_indented || (senses.Has(Senses::kRetry) && !senses.Has(Senses::kError)));
    is_in_error_ = continues_error || senses.Has(Senses::kError);
    const bool is_usual = usual_.contains(statement.shape);
    const bool is_first = seen_.insert(statement.shape).second;
    if (is_in_error_ && !is_first) {
      // An error that it also printed between steps is not what stopped them.
      if (is_usual) return;
      is_retried_ |= senses.Has(Senses::kRetry);
      if (!continues_error && !frames_[index].text.starts_with("Traceback")) repeats_[statement.shape].push_back(index);
      return;
    }
    if (!is_in_error_ && (senses.Has(Senses::kHeartbeat) || RestatesLastStep(index))) return;
    news_ = index;
    repeats_.clear();
    is_retried_ = false;
    const auto sequel = is_usual || is_in_error_ ? LogActivity::Sequel::kNothing : SequelOf(frames_[index], senses);
    sequel_ = last_step_ ? std::max(sequel_, sequel) : is_first ? sequel : LogActivity::Sequel::kNothing;
  }

  bool RestatesLastStep(std::size_t index) const {
    const Statement& statement = statements_[index];
    if (!last_step_ || statement.tallies.empty() || (statement.senses.Has(Senses::kMetric) && !frames_[index].bar))
      return false;
    const Statement& step = statements_[*last_step_];
    return statement.shape == step.shape &&
           std::ranges::equal(statement.tallies, step.tallies, {}, &Tally::value, &Tally::value);
  }

  std::span<const Frame> frames_;
  std::span<const Statement> statements_;
  std::optional<std::size_t> last_step_;
  std::set<std::size_t> usual_;  // The shapes of what it printed between steps.
  std::set<std::size_t> seen_;   // And of what it has printed since.
  std::optional<std::size_t> news_;
  std::map<std::size_t, std::vector<std::size_t>> repeats_;  // Of errors since `news_`, by shape.
  LogActivity::Sequel sequel_ = LogActivity::Sequel::kNothing;
  bool is_in_error_ = false;
  bool is_retried_ = false;
};

}  // namespace

LogActivity ReadActivity(const LogTail& tail) {
  const std::vector<Frame> frames = SplitIntoFrames(tail);
  std::vector<Statement> statements;
  statements.reserve(frames.size());
  for (const Frame& frame : frames) statements.push_back(ReadStatement(frame));
  const std::optional<StepCounter> counter = FindStepCounter(frames, statements);
  LogActivity activity;
  if (counter) {
    if (counter->progress) activity.progress = ProgressOf(*counter, frames);
    activity.confidence = counter->confidence;
    activity.rhythm = RhythmOf(*counter, tail, frames);
  }
  Aftermath(frames, statements, counter ? &*counter : nullptr).AddTo(activity, tail.now);
  return activity;
}

}  // namespace runlens
