#include "activity/gpus/series_math.h"

#include <algorithm>

namespace runlens {

std::optional<double> MeanBetween(const GpuSeries& series, Time from, Time to) {
  double sum = 0;
  double weight = 0;
  for (auto point = series.rbegin(); point != series.rend() && point->to() > from; ++point) {
    const double seconds =
        std::chrono::duration<double>(std::min(point->to(), to) - std::max(point->from(), from)).count();
    if (seconds <= 0) continue;
    sum += seconds * point->value;
    weight += seconds;
  }
  return weight > 0 ? std::optional(sum / weight) : std::nullopt;
}

std::optional<double> RecentMean(const GpuSeries& series, Time now) {
  return MeanBetween(series, now - kGpuFreshness, now);
}

std::optional<double> LatestValue(const GpuSeries& series, Time now) {
  if (series.empty() || now - series.back().to() >= kGpuFreshness) return std::nullopt;
  return series.back().value;
}

std::optional<double> HighestUntil(const GpuSeries& series, Time to) {
  std::optional<double> highest;
  for (const GpuPoint& point : series) {
    if (point.to() <= to) highest = std::max<double>(highest.value_or(0), point.value);
  }
  return highest;
}

Time HoldsSince(const GpuSeries& series, Time now, const std::function<bool(double)>& holds) {
  Time since;
  if (!LatestValue(series, now)) return since;
  for (auto point = series.rbegin(); point != series.rend() && holds(point->value); ++point) {
    if (IsSet(since) && since - point->to() > kGpuFreshness) break;
    since = point->from();
  }
  return since;
}

}  // namespace runlens
