#pragma once

#include <cstddef>
#include <optional>

#include "activity/gpus/gpu_use.h"
#include "base/json/json_writer.h"
#include "model/run.h"

namespace runlens {

// The member "gpu_use".
void WriteGpuUse(JsonWriter& json, const std::optional<GpuUse>& use);

// The times of a reply's series: `points` steps that end at `now`.
struct TraceTimes {
  Time now;
  Duration step;
  std::size_t points = 0;
};

// A member named for `measure`, which is utilization, memory or power.
void WriteTrace(JsonWriter& json, GpuDevices devices, GpuMeasure measure, const TraceTimes& times);
// The members "devices" and "ranks". `devices` are the run's, in the order of its pods.
void WriteDevicesAndRanks(JsonWriter& json, const Run& run, GpuDevices devices, const TraceTimes& times);

}  // namespace runlens
