#include "activity/gpus/stragglers.h"

#include <algorithm>
#include <map>

namespace runlens {
namespace {

constexpr Duration kSustained = 10min;
constexpr double kBusy = 0.5;  // An idle card lowers its clock by itself.
// Shares of the others' clock: for a card that is known to be throttled, and for one that is only slow.
constexpr double kThrottledClock = 0.85;
constexpr double kUnexplainedClock = 0.6;
constexpr double kHotCelsius = 83;
constexpr double kHotterThanPeers = 8;

constexpr unsigned kPowerCapBit = 0x4;
constexpr unsigned kHardwareSlowdownBit = 0x8;
constexpr unsigned kThermalBits = 0x20 | 0x40;
constexpr unsigned kPowerBrakeBit = 0x80;

struct Peers {
  std::optional<double> mhz;
  std::optional<double> celsius;
  std::optional<double> watts;
};

std::optional<double> Sustained(const GpuDevice& device, GpuMeasure measure, Time now) {
  return MeanBetween(device[measure], now - kSustained, now);
}

std::optional<double> Quantile(const std::vector<const GpuDevice*>& devices, GpuMeasure measure, double share,
                               Time now) {
  std::vector<double> values;
  for (const GpuDevice* device : devices) {
    if (const std::optional<double> value = Sustained(*device, measure, now)) values.push_back(*value);
  }
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(share * static_cast<double>(values.size()))];
}

std::optional<SlowGpu::Why> WhySlow(const SlowGpu& gpu, const Peers& peers, Time now) {
  const auto bits = static_cast<unsigned>(LatestValue((*gpu.device)[GpuMeasure::kThrottle], now).value_or(0));
  if ((bits & kThermalBits) != 0) return SlowGpu::Why::kHeat;
  if ((bits & kPowerBrakeBit) != 0) return SlowGpu::Why::kPowerBrake;
  if ((bits & kHardwareSlowdownBit) != 0) return SlowGpu::Why::kHardware;
  if ((bits & kPowerCapBit) != 0) return std::nullopt;
  // The bits are not among the default metrics. A card at its power cap draws more than the others, not less.
  const std::optional<double> watts = Sustained(*gpu.device, GpuMeasure::kPower, now);
  const bool is_hot =
      gpu.celsius && *gpu.celsius >= std::max(kHotCelsius, peers.celsius.value_or(0) + kHotterThanPeers);
  if (is_hot) return SlowGpu::Why::kHeat;
  const bool is_unexplained = gpu.mhz < kUnexplainedClock * gpu.peers_mhz && watts && watts <= peers.watts;
  return is_unexplained ? std::optional(SlowGpu::Why::kUnknown) : std::nullopt;
}

std::optional<SlowGpu> AsSlow(const GpuDevice& device, const Peers& peers, Time now) {
  const auto is_low = [&](double mhz) { return mhz < kThrottledClock * *peers.mhz; };
  const Time since = HoldsSince(device[GpuMeasure::kClock], now, is_low);
  if (!IsSet(since) || now - since < kSustained) return std::nullopt;
  SlowGpu gpu{.device = &device,
              .since = since,
              .mhz = *Sustained(device, GpuMeasure::kClock, now),
              .peers_mhz = *peers.mhz,
              .celsius = Sustained(device, GpuMeasure::kTemperature, now),
              .peers_celsius = peers.celsius};
  const std::optional<SlowGpu::Why> why = WhySlow(gpu, peers, now);
  if (!why) return std::nullopt;
  gpu.why = *why;
  return gpu;
}

}  // namespace

std::vector<SlowGpu> FindSlowGpus(GpuDevices devices, Time now) {
  std::map<std::string_view, std::vector<const GpuDevice*>> busy_by_model;
  for (const GpuDevice& device : devices) {
    if (Sustained(device, GpuMeasure::kUtilization, now) >= kBusy) busy_by_model[device.model].push_back(&device);
  }
  std::vector<SlowGpu> slow;
  for (const auto& [model, busy] : busy_by_model) {
    // A whole node can run hot, so the measure is the better part of the cards.
    Peers peers{.mhz = Quantile(busy, GpuMeasure::kClock, 0.75, now)};
    if (!peers.mhz) continue;
    std::vector<const GpuDevice*> fast = busy;
    std::erase_if(fast, [&](const GpuDevice* device) {
      return Sustained(*device, GpuMeasure::kClock, now) < kThrottledClock * *peers.mhz;
    });
    peers.celsius = Quantile(fast, GpuMeasure::kTemperature, 0.5, now);
    peers.watts = Quantile(fast, GpuMeasure::kPower, 0.5, now);
    for (const GpuDevice* device : busy) {
      if (const std::optional<SlowGpu> gpu = AsSlow(*device, peers, now)) slow.push_back(*gpu);
    }
  }
  std::ranges::stable_sort(slow, {}, [](const SlowGpu& gpu) { return gpu.mhz / gpu.peers_mhz; });
  return slow;
}

std::vector<GpuEvent> FindGpuEvents(GpuDevices devices) {
  std::vector<GpuEvent> events;
  for (const GpuDevice& device : devices) {
    const GpuSeries& codes = device[GpuMeasure::kXid];
    const GpuSeries& witness = device[GpuMeasure::kUtilization];
    for (std::size_t i = 0; i < codes.size(); ++i) {
      // Some exporters have no series at all until the first Xid.
      const bool is_new = i > 0 ? codes[i].value != codes[i - 1].value
                                : !witness.empty() && codes[i].from() - witness.front().from() >= kGpuFreshness;
      if (is_new && codes[i].value > 0) events.push_back({&device, static_cast<int>(codes[i].value), codes[i].from()});
    }
    const GpuSeries& health = device[GpuMeasure::kHealth];
    const auto last_well = std::ranges::find(health.rbegin(), health.rend(), 1.0F, &GpuPoint::value);
    if (last_well != health.rend() && last_well != health.rbegin()) events.push_back({&device, 0, last_well->to()});
  }
  std::ranges::stable_sort(events, {}, &GpuEvent::at);
  return events;
}

}  // namespace runlens
