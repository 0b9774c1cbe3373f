#include "activity/gpus/standstill.h"

#include <algorithm>

#include "activity/gpus/gpu_use.h"

namespace runlens {
namespace {

constexpr double kPinned = 0.95;
constexpr double kNearlyIdle = 0.05;
// Shares of the most that the card has drawn. Between the two, it could be either.
constexpr double kSpinningPower = 0.45;
constexpr double kWorkingPower = 0.6;
// No data-centre card is known to draw more while it only spins.
constexpr double kMostSpinningWatts = 250;

Time DeviceSpinningSince(const GpuDevice& device, Time now) {
  const double most = HighestUntil(device[GpuMeasure::kPower], now).value_or(0);
  const Time low =
      HoldsSince(device[GpuMeasure::kPower], now, [&](double watts) { return watts < kSpinningPower * most; });
  const Time pinned = HoldsSince(device[GpuMeasure::kUtilization], now, [](double share) { return share >= kPinned; });
  // A slice's power is mostly its neighbours'.
  return IsSet(low) && IsSet(pinned) && device.slice.empty() ? std::max(low, pinned) : Time();
}

}  // namespace

const GpuDevice* Standstill::AwaitedDevice() const {
  if (idle.empty() || busy.size() < idle.size() || working > 0) return nullptr;
  const auto is_elsewhere = [&](const GpuDevice* device) { return device->pod != idle.front()->pod; };
  return std::ranges::any_of(idle, is_elsewhere) ? nullptr : idle.front();
}

Standstill ReadStandstill(GpuDevices devices, Time since, Time now) {
  Standstill still;
  const Time from = std::max(since + (now - since) / 2, now - 2 * kGpuFreshness);
  for (const GpuDevice& device : devices) {
    const std::optional<double> utilization = MeanBetween(device[GpuMeasure::kUtilization], from, now);
    if (!utilization) continue;
    if (*utilization < kNearlyIdle) {
      // One that never worked is a spare, which nobody waits for.
      if (HighestUntil(device[GpuMeasure::kPeak], since).value_or(1) >= kNearlyIdle) still.idle.push_back(&device);
      continue;
    }
    const std::optional<double> watts = MeanBetween(device[GpuMeasure::kPower], from, now);
    const std::optional<double> before = HighestUntil(device[GpuMeasure::kPower], since);
    if (*utilization < kPinned || watts >= (before ? kWorkingPower * *before : kMostSpinningWatts)) {
      ++still.working;
      continue;
    }
    still.busy.push_back(&device);
    if (!watts || !before || *watts >= kSpinningPower * *before) continue;
    ++still.spinning;
    still.watts_now += *watts;
    still.watts_before += MeanBetween(device[GpuMeasure::kPower], since - 3 * kGpuFreshness, since).value_or(*before);
  }
  for (double* watts : {&still.watts_now, &still.watts_before})
    *watts /= static_cast<double>(std::max<std::size_t>(still.spinning, 1));
  return still;
}

Time SpinningSince(GpuDevices devices, Time now) {
  Time latest;
  std::size_t spinning = 0;
  for (const GpuDevice& device : devices) {
    Time since = DeviceSpinningSince(device, now);
    spinning += IsSet(since) ? 1 : 0;
    if (!IsSet(since)) since = IdleSince(device, now);
    if (!IsSet(since)) return {};
    latest = std::max(latest, since);
  }
  return devices.size() > 1 && 2 * spinning >= devices.size() ? latest : Time();
}

bool MayBeSpinning(GpuDevices devices, Time now) {
  return std::ranges::any_of(devices, [&](const GpuDevice& device) {
    return RecentMean(device[GpuMeasure::kUtilization], now) >= kPinned &&
           RecentMean(device[GpuMeasure::kPower], now).value_or(kMostSpinningWatts) < kMostSpinningWatts;
  });
}

bool LooksStill(GpuDevices devices, Time now) {
  return MayBeSpinning(devices, now) || !FindIdleGpus(devices, now, now).empty();
}

bool NeedsEarlierSeries(GpuDevices devices, Time now) {
  return std::ranges::any_of(devices, [&](const GpuDevice& device) {
    const GpuSeries& peak = device[GpuMeasure::kPeak];
    const GpuSeries& codes = device[GpuMeasure::kXid];
    if (!peak.empty() && IdleSince(device, now) == peak.front().from()) return true;
    if (!codes.empty() && codes.front().value > 0) return true;
    const auto is_pinned = [](const GpuPoint& point) { return point.value >= kPinned; };
    return std::ranges::all_of(device[GpuMeasure::kUtilization], is_pinned) &&
           HighestUntil(device[GpuMeasure::kPower], now).value_or(kMostSpinningWatts) < kMostSpinningWatts;
  });
}

}  // namespace runlens
