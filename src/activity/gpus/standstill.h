#pragma once

#include <optional>
#include <vector>

#include "activity/gpus/series_math.h"

namespace runlens {

// What a run's GPUs do while its steps have stopped. A rank that waits in a collective reads 100%, so only its power
// tells it from one that works.
struct Standstill {
  std::vector<const GpuDevice*> idle;
  std::vector<const GpuDevice*> busy;  // Near 100%, and not known to work.
  std::size_t working = 0;
  std::size_t spinning = 0;  // Of the busy ones: those that draw far less than they did.
  double watts_now = 0;      // The means of those.
  double watts_before = 0;

  // The first idle device, if all of them are one pod's while the rest are busy. Otherwise null.
  const GpuDevice* AwaitedDevice() const;
};

Standstill ReadStandstill(GpuDevices devices, Time since, Time now);

// Since when no device has worked, while most of them have spun at a fraction of their earlier power. Not set
// otherwise.
Time SpinningSince(GpuDevices devices, Time now);

// From the present alone: whether some device is near 100% at little power, and whether some is so or has just stopped.
bool MayBeSpinning(GpuDevices devices, Time now);
bool LooksStill(GpuDevices devices, Time now);

// Whether the series begin in a state that only an earlier time can explain: idle, perhaps spinning, or with an Xid.
bool NeedsEarlierSeries(GpuDevices devices, Time now);

}  // namespace runlens
