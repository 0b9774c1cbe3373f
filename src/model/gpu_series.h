#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/text.h"
#include "base/time.h"

// What accelerators did over time, in the same units whoever made them. It is read on demand, and is never in the
// inventory.
namespace runlens {

enum class GpuMeasure : std::uint8_t {
  kUtilization,  // The mean, from 0 to 1.
  kPeak,         // The highest utilization by any of its counters, so that a short burst is not lost.
  kMemory,       // Bytes in use.
  kPower,        // Watts, of the whole card.
  kClock,        // MHz.
  kTemperature,  // Celsius.
  kThrottle,     // NVIDIA's bits for why the clock is held down.
  kXid,          // The code of the last Xid, which outlasts the tenant that met it.
  kHealth,       // 1, or 0 once AMD's exporter fails the card.
};

// As a snapshot stores them.
inline constexpr std::string_view kGpuMeasureNames[] = {
    "utilization",         "peak_utilization", "memory_bytes", "power_watts", "clock_mhz",
    "temperature_celsius", "throttle_reasons", "xid",          "health"};
inline constexpr std::size_t kGpuMeasures = std::size(kGpuMeasureNames);

// A value that stands for a stretch of time. Small, as a server keeps hundreds for each GPU.
struct GpuPoint {
  std::uint32_t unix_end = 0;
  std::uint32_t seconds = 1;
  float value = 0;

  Time from() const { return to() - std::chrono::seconds(seconds); }
  Time to() const { return Time(std::chrono::seconds(unix_end)); }
  bool operator==(const GpuPoint&) const = default;
};

// Oldest first. A time without a point is unknown, and not zero.
using GpuSeries = std::vector<GpuPoint>;

// A card, a slice of one or a TPU chip, while one pod held it.
struct GpuDevice {
  Text ns;
  Text pod;
  Text card;   // Its UUID, or else what tells it from the others of its node.
  Text slice;  // The MIG instance or partition. Empty for a whole card.
  Text index;  // As nvidia-smi numbers it.
  Text model;
  Text host;  // As the exporter tells it: mostly the node, but it can be the exporter's pod.
  std::array<GpuSeries, kGpuMeasures> series;

  GpuSeries& operator[](GpuMeasure measure) { return series[static_cast<std::size_t>(measure)]; }
  const GpuSeries& operator[](GpuMeasure measure) const { return series[static_cast<std::size_t>(measure)]; }
};

struct GpuReading {
  std::vector<GpuDevice> devices;   // By namespace, pod, index and slice.
  std::vector<std::string> errors;  // What failed, or came only in part.
  std::string no_source;            // Why there is nothing to ask, which only a question about GPUs mentions.
};

}  // namespace runlens
