#include "diagnose/hang.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/wording.h"
#include "diagnose/restricted.h"
#include "diagnose/words.h"

namespace runlens {

namespace {

constexpr Duration kLongSilence = 15min;

std::string WithCommas(std::int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string DescribeStep(const Progress& progress) {
  std::string words = (progress.unit == Progress::Unit::kEpochs ? "epoch " : "step ") + WithCommas(progress.step);
  if (progress.total) words += " of " + WithCommas(*progress.total);
  return progress.unit == Progress::Unit::kStepsInEpoch ? words + " in an epoch" : words;
}

std::string DescribePace(const Progress& progress, double per_second) {
  const std::string_view unit = progress.unit == Progress::Unit::kEpochs ? "epoch" : "step";
  if (per_second >= 10) return fmt::format("{} {}s/s", WithCommas(std::llround(per_second)), unit);
  if (per_second >= 1) return fmt::format("{:.1f} {}s/s", per_second, unit);
  if (per_second > 0.1) return fmt::format("{:.1f}s/{}", 1 / per_second, unit);
  return fmt::format("{}/{}", FormatAge(SecondsToDuration(std::llround(1 / per_second))), unit);
}

std::string WhoseLogs(const RunActivity& activity) {
  if (activity.pods_read < activity.pods_running)
    return fmt::format("the {} of its {} pods that were read have", activity.pods_read, activity.pods_running);
  return "it has";
}

Evidence QuoteFrom(const RunActivity::Source& source, std::string label, const std::string& line) {
  return {Evidence::kLog, std::move(label), QuoteLog(line, *source.member->pod, source.container)};
}

void AddRhythm(const RunActivity& activity, std::size_t stepping, Verdict& verdict) {
  const LogActivity& log = *activity.logs[stepping];
  const auto roughly = [](Duration gap) { return gap < 1s ? "under 1s" : FormatAge(gap); };
  if (!log.error) verdict.evidence.push_back(QuoteFrom(activity.sources[stepping], "Last line", log.last_news));
  verdict.evidence.push_back(
      {Evidence::kPod, "Until then",
       AboutLogs(fmt::format("its steps were printed {} apart, and its longest pause was {}",
                             roughly(log.rhythm->usual_gap), roughly(log.rhythm->longest_gap)))});
}

void AddRepeatedError(const RunActivity& activity, std::size_t erring, Verdict& verdict) {
  const RunActivity::Source& source = activity.sources[erring];
  const RepeatedError& error = *activity.logs[erring]->error;
  verdict.evidence.push_back(QuoteFrom(source, "Repeats", error.line));
  const auto errs = [](const LogActivity* log) { return log->error.has_value(); };
  if (activity.pods_read > 1 && activity.pods_read == activity.pods_running &&
      std::ranges::count_if(activity.logs, errs) == 1)
    verdict.culprit = ReferTo(*source.member->pod);
  verdict.next_steps.emplace_back(
      "Fix the cause of that error. If the run then does not continue by itself, restart it.");
}

}  // namespace

std::optional<Verdict> ExplainHang(const Inquiry& inquiry, const RunActivity& activity) {
  const Time now = inquiry.snapshot.now();
  if (!activity.pause || !activity.pause->IsHang(now)) return std::nullopt;
  const Pause& pause = *activity.pause;
  const std::optional<Progress> progress = pause.stepping ? activity.logs[*pause.stepping]->progress : std::nullopt;
  const Phrase where = progress ? AboutLogs(" at " + DescribeStep(*progress)) : Phrase();
  Verdict verdict{.cause = Cause::kHung, .progress = activity.progress};
  verdict.reason = Say(pause.erring ? "hung{}, repeating an error" : "hung{}", where);
  const bool has_chattered = std::ranges::any_of(activity.logs, &LogActivity::has_chattered);
  verdict.summary = Say("{} is hung{}: {} {} for {}.", NameItself(inquiry.run), where, WhoseLogs(activity),
                        pause.erring    ? "only repeated an error"
                        : has_chattered ? "printed nothing new"
                                        : "printed nothing",
                        FormatRoughly(now - pause.since));
  if (pause.erring) AddRepeatedError(activity, *pause.erring, verdict);
  if (pause.stepping) AddRhythm(activity, *pause.stepping, verdict);
  if (inquiry.run.gpus_held > 0)
    verdict.evidence.push_back({Evidence::kPod, "Holding", Count(inquiry.run.gpus_held, "GPU")});
  if (!pause.erring) {
    verdict.next_steps.emplace_back(
        "Find where its processes are stuck, for example with py-spy dump. Then restart it from its last checkpoint.");
  }
  verdict.next_steps.push_back(RunlensCommand("logs", inquiry.run, inquiry.snapshot));
  return verdict;
}

Phrase DescribeActivity(const Inquiry& inquiry, const RunActivity& activity) {
  const Time now = inquiry.snapshot.now();
  const bool is_silent = IsSet(activity.quiet_since) && now - activity.quiet_since >= kLongSilence;
  std::string words;
  if (const std::optional<Progress>& progress = activity.progress) {
    words = "; at " + DescribeStep(*progress);
    if (!is_silent && IsSet(progress->last_step_at) && now - progress->last_step_at >= kLongSilence)
      words += fmt::format(" as of {} ago", FormatRoughly(now - progress->last_step_at));
    if (progress->steps_per_second) words += ", " + DescribePace(*progress, *progress->steps_per_second);
    if (IsSet(progress->expected_end))
      words += fmt::format(", about {} left", FormatRoughly(progress->expected_end - now));
  }
  Phrase phrase = words.empty() ? Phrase() : AboutLogs(words);
  if (!is_silent) return phrase;
  const bool has_chattered = std::ranges::any_of(activity.logs, &LogActivity::has_chattered);
  return phrase += Say(", but {} printed nothing{} for {}", WhoseLogs(activity), has_chattered ? " new" : "",
                       FormatRoughly(now - activity.quiet_since));
}

}  // namespace runlens
