#pragma once

#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "model/gpu_series.h"
#include "model/pod.h"
#include "telemetry/gpu_metrics.h"

namespace runlens {

// Gathers series into the devices of some pods, which must outlive it. Not thread-safe.
class DeviceTable {
 public:
  explicit DeviceTable(std::span<const PodPtr> pods);

  // Null if none of the pods holds it. It lives until the next call.
  GpuDevice* Find(const DeviceLabels& labels);
  // Ignored if none of the pods holds it.
  void Add(GpuDevice device);
  // In the order of a reading, and without what was before each pod's time.
  std::vector<GpuDevice> Finish() &&;

 private:
  struct Holder {
    const Pod* pod = nullptr;
    std::vector<GpuDevice> devices;
  };

  std::map<std::pair<std::string_view, std::string_view>, Holder> holders_;
};

// Without series.
GpuDevice DeviceOf(const DeviceLabels& labels);
bool IsSameDevice(const GpuDevice& device, const DeviceLabels& labels);
// The order of a reading.
bool ComesBefore(const GpuDevice& a, const GpuDevice& b);

}  // namespace runlens
