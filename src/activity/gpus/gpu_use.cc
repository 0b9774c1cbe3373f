#include "activity/gpus/gpu_use.h"

#include <algorithm>
#include <set>

namespace runlens {
namespace {

// Below what a counter in whole percent can show. The profiling counters are never quite zero.
constexpr double kIdlePeak = 0.005;
// One sample of zero is no idleness.
constexpr Duration kShortestIdle = 2s;

// Each MIG slice, and each pod that takes turns on a card, reports the power of the whole card.
template <typename ValueOf>
std::optional<double> Combine(GpuDevices devices, GpuMeasure measure, const ValueOf& value_of) {
  std::set<std::string_view> cards;
  double sum = 0;
  double count = 0;
  for (const GpuDevice& device : devices) {
    const std::optional<double> value = value_of(device[measure]);
    if (!value || (measure == GpuMeasure::kPower && !device.card.empty() && !cards.insert(device.card).second))
      continue;
    sum += *value;
    ++count;
  }
  if (count == 0) return std::nullopt;
  return measure == GpuMeasure::kUtilization ? sum / count : sum;
}

}  // namespace

Time IdleSince(const GpuDevice& device, Time now) {
  const Time since = HoldsSince(device[GpuMeasure::kPeak], now, [](double peak) { return peak < kIdlePeak; });
  return IsSet(since) && device[GpuMeasure::kPeak].back().to() - since >= kShortestIdle ? since : Time();
}

std::vector<IdleGpu> FindIdleGpus(GpuDevices devices, Time before, Time now) {
  std::vector<IdleGpu> idle;
  for (const GpuDevice& device : devices) {
    if (const Time since = IdleSince(device, now); IsSet(since) && since <= before) idle.push_back({&device, since});
  }
  return idle;
}

std::optional<GpuUse> MeasureGpuUse(GpuDevices devices, Time now) {
  const auto recent = [&](const GpuSeries& series) { return RecentMean(series, now); };
  const auto latest = [&](const GpuSeries& series) { return LatestValue(series, now); };
  GpuUse use{.utilization = Combine(devices, GpuMeasure::kUtilization, recent),
             .memory_bytes = Combine(devices, GpuMeasure::kMemory, latest),
             .power_watts = Combine(devices, GpuMeasure::kPower, recent)};
  if (!use.utilization && !use.memory_bytes && !use.power_watts) return std::nullopt;
  use.devices = std::ranges::count_if(devices, [&](const GpuDevice& device) {
    return std::ranges::any_of(device.series, [&](const GpuSeries& series) { return latest(series).has_value(); });
  });
  const std::vector<IdleGpu> idle = FindIdleGpus(devices, now, now);
  if (idle.size() == use.devices && !idle.empty()) use.idle_since = std::ranges::max(idle, {}, &IdleGpu::since).since;
  return use;
}

std::vector<std::optional<double>> TraceOf(GpuDevices devices, GpuMeasure measure, Time now, Duration step,
                                           std::size_t count) {
  std::vector<std::optional<double>> trace;
  const Time end = std::chrono::floor<std::chrono::seconds>(now);
  for (Time from = end - static_cast<std::int64_t>(count) * step; from < end; from += step) {
    const auto in_step = [&](const GpuSeries& series) { return MeanBetween(series, from, from + step); };
    trace.push_back(Combine(devices, measure, in_step));
  }
  return trace;
}

}  // namespace runlens
