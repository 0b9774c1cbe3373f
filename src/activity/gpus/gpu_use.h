#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "activity/gpus/series_math.h"

namespace runlens {

// What some devices do now. Each figure is of those that report it.
struct GpuUse {
  std::optional<double> utilization;  // The mean, from 0 to 1, over the last five minutes.
  std::optional<double> memory_bytes;
  std::optional<double> power_watts;
  Time idle_since;  // Set if all of them are idle.
  std::size_t devices = 0;
};

// Nothing if no device reports anything.
std::optional<GpuUse> MeasureGpuUse(GpuDevices devices, Time now);

// Not set while it works, or if that is not known.
Time IdleSince(const GpuDevice& device, Time now);

struct IdleGpu {
  const GpuDevice* device = nullptr;
  Time since;
};

// Those that have done no work since `before`, or longer.
std::vector<IdleGpu> FindIdleGpus(GpuDevices devices, Time before, Time now);

// A measure of `devices` together, as GpuUse has it, for each of `count` steps that end at `now`.
std::vector<std::optional<double>> TraceOf(GpuDevices devices, GpuMeasure measure, Time now, Duration step,
                                           std::size_t count);

}  // namespace runlens
