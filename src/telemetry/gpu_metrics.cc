#include "telemetry/gpu_metrics.h"

#include <algorithm>
#include <vector>

#include "base/text/strings.h"

namespace runlens {
namespace {

using Only = GpuMetric::Only;
constexpr double kPercent = 0.01;
constexpr double kMebibyte = 1 << 20;

// NVIDIA's exporter renamed its fields in 4.9, and changed their units.
constexpr GpuMetric kGpuMetrics[] = {
    {"DCGM_FI_DEV_GPU_UTIL", GpuMeasure::kUtilization, kPercent, Only::kWholeCards},
    {"DCGM_FI_DEV_GPU_UTIL_RATIO", GpuMeasure::kUtilization, 1, Only::kWholeCards},
    {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", GpuMeasure::kUtilization},
    {"DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO", GpuMeasure::kUtilization},
    {"gpu_gfx_activity", GpuMeasure::kUtilization, kPercent},
    {"amd_gpu_gfx_activity", GpuMeasure::kUtilization, kPercent},
    {"duty_cycle", GpuMeasure::kUtilization, kPercent, Only::kAccelerators},
    {"tensorcore_utilization", GpuMeasure::kUtilization, kPercent},

    {"DCGM_FI_DEV_FB_USED", GpuMeasure::kMemory, kMebibyte},
    {"DCGM_FI_DEV_FB_USED_BYTES", GpuMeasure::kMemory},
    {"gpu_used_vram", GpuMeasure::kMemory, kMebibyte},
    {"amd_gpu_used_vram", GpuMeasure::kMemory, kMebibyte},
    {"memory_used", GpuMeasure::kMemory, 1, Only::kAccelerators},

    {"DCGM_FI_DEV_POWER_USAGE", GpuMeasure::kPower},
    {"DCGM_FI_DEV_BOARD_POWER_WATTS", GpuMeasure::kPower},
    {"gpu_package_power", GpuMeasure::kPower},
    {"amd_gpu_package_power", GpuMeasure::kPower},
    {"gpu_power_usage", GpuMeasure::kPower},
    {"amd_gpu_power_usage", GpuMeasure::kPower},

    {"DCGM_FI_DEV_SM_CLOCK", GpuMeasure::kClock},
    {"DCGM_FI_DEV_SM_CLOCK_HERTZ", GpuMeasure::kClock, 1e-6},
    {"DCGM_FI_DEV_GPU_TEMP", GpuMeasure::kTemperature},
    {"DCGM_FI_DEV_GPU_TEMP_CELSIUS", GpuMeasure::kTemperature},
    {"DCGM_FI_DEV_CLOCKS_EVENT_REASONS", GpuMeasure::kThrottle},
    {"DCGM_FI_DEV_CLOCK_THROTTLE_REASONS", GpuMeasure::kThrottle},
    {"DCGM_FI_DEV_XID_ERRORS", GpuMeasure::kXid},
    {"DCGM_FI_DEV_XID_ERROR", GpuMeasure::kXid},
    {"gpu_health", GpuMeasure::kHealth},
    {"amd_gpu_health", GpuMeasure::kHealth},
};

// By measure.
constexpr double kHighestValues[kGpuMeasures] = {100, 100, 1e13, 1e4, 1e4, 200, 0xffff, 1000, 1};

constexpr struct {
  std::string_view name;
  std::string_view DeviceLabels::* field;
} kDeviceLabels[] = {
    {"UUID", &DeviceLabels::card},
    {"uuid", &DeviceLabels::card},
    {"gpu_uuid", &DeviceLabels::card},
    {"GPU_I_ID", &DeviceLabels::slice},
    {"gpu_partition_id", &DeviceLabels::slice},
    {"gpu", &DeviceLabels::index},
    {"gpu_id", &DeviceLabels::index},
    {"modelName", &DeviceLabels::model},
    {"card_series", &DeviceLabels::model},
    {"model", &DeviceLabels::model},
    {"Hostname", &DeviceLabels::host},
    {"hostname", &DeviceLabels::host},
    {"accelerator_id", &DeviceLabels::accelerator},
};

}  // namespace

std::span<const GpuMetric> GpuMetrics() { return kGpuMetrics; }

std::optional<float> PlausibleValue(GpuMeasure measure, double value) {
  if (!(value >= 0 && value <= kHighestValues[static_cast<std::size_t>(measure)])) return std::nullopt;
  if (measure != GpuMeasure::kUtilization && measure != GpuMeasure::kPeak) return static_cast<float>(value);
  // DCGM 4.6 has the name of the ratio already, but gives a percentage under it.
  return static_cast<float>(value > 1.01 ? value * kPercent : std::min(value, 1.0));
}

void DeviceLabels::Set(std::string_view name, std::string_view value) {
  // AMD calls a whole card partition 0, or "NA".
  if (name == "gpu_partition_id" && (value == "0" || value == "NA")) return;
  for (const auto& label : kDeviceLabels) {
    if (name == label.name && !value.empty()) this->*label.field = value;
  }
  for (std::size_t i = 0; i < std::size(kHolderLabels); ++i) {
    if (name == kHolderLabels[i].ns) holder_ns[i] = value;
    if (name == kHolderLabels[i].pod) holder_pod[i] = value;
  }
}

HolderLabels DeviceLabels::holder() const {
  // Prometheus renames only the labels that it sets itself, which can be just one of the two.
  const auto first = [](std::span<const std::string_view> values) {
    const auto found = std::ranges::find_if_not(values, &std::string_view::empty);
    return found == values.end() ? std::string_view() : *found;
  };
  return {first(holder_ns), first(holder_pod)};
}

bool DeviceLabels::Fit(Only only) const {
  if (only == Only::kWholeCards) return slice.empty();
  return only == Only::kAny || !accelerator.empty();
}

std::string_view MatcherOf(Only only) {
  if (only == Only::kWholeCards) return R"(GPU_I_ID="")";
  return only == Only::kAccelerators ? R"(accelerator_id!="")" : "";
}

std::string DeviceLabelNames() {
  std::vector<std::string_view> names;
  for (const HolderLabels& holder : kHolderLabels) names.insert(names.end(), {holder.ns, holder.pod});
  for (const auto& label : kDeviceLabels) names.push_back(label.name);
  return Join(names, ",");
}

}  // namespace runlens
