#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "activity/gpus/series_math.h"

namespace runlens {

// A busy GPU whose clock has stayed well below those of its like.
struct SlowGpu {
  enum class Why : std::uint8_t { kHeat, kPowerBrake, kHardware, kUnknown };

  const GpuDevice* device = nullptr;
  Why why = Why::kUnknown;
  Time since;
  double mhz = 0;
  double peers_mhz = 0;
  std::optional<double> celsius;
  std::optional<double> peers_celsius;
};

// The slowest first. A card that only meets its power cap is not among them.
std::vector<SlowGpu> FindSlowGpus(GpuDevices devices, Time now);

struct GpuEvent {
  const GpuDevice* device = nullptr;
  int xid = 0;  // Zero: its exporter has failed it.
  Time at;
};

// Those that were seen to happen while its pod held the device, oldest first. A code that was there from the start is
// an earlier tenant's.
std::vector<GpuEvent> FindGpuEvents(GpuDevices devices);

}  // namespace runlens
