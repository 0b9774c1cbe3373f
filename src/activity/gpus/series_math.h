#pragma once

#include <functional>
#include <optional>
#include <span>

#include "model/gpu_series.h"

namespace runlens {

using GpuDevices = std::span<const GpuDevice>;

// Values refresh every 30 s, and are scraped less often than that. An older one no longer tells of the present.
inline constexpr Duration kGpuFreshness = 5min;

// Weighted by time. Nothing if no point tells of that time.
std::optional<double> MeanBetween(const GpuSeries& series, Time from, Time to);
// Over the last five minutes.
std::optional<double> RecentMean(const GpuSeries& series, Time now);
std::optional<double> LatestValue(const GpuSeries& series, Time now);
// Of the points that had ended by `to`.
std::optional<double> HighestUntil(const GpuSeries& series, Time to);

// Since when each value has passed `holds`, up to now and without a long gap. Not set if the latest does not.
Time HoldsSince(const GpuSeries& series, Time now, const std::function<bool(double)>& holds);

}  // namespace runlens
