#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/gpu_series.h"

// The metrics and labels of NVIDIA's, AMD's and Google's exporters.
namespace runlens {

struct GpuMetric {
  enum class Only : std::uint8_t {
    kAny,
    kWholeCards,    // It is meaningless for a MIG slice.
    kAccelerators,  // Its name is so plain that other programs use it too.
  };

  std::string_view name;
  GpuMeasure measure;  // Those of kUtilization also give kPeak.
  double scale = 1;    // To the measure's unit.
  Only only = Only::kAny;
};

// Of several for one measure, the first that a device has counts.
std::span<const GpuMetric> GpuMetrics();

// Nothing for what no device can read: DCGM's blank values leak as huge numbers.
std::optional<float> PlausibleValue(GpuMeasure measure, double value);

// The labels that name the pod which holds a device.
struct HolderLabels {
  std::string_view ns;
  std::string_view pod;
};

// The first pair that a series has counts: where Prometheus has renamed them, `pod` is the exporter itself.
inline constexpr HolderLabels kHolderLabels[] = {
    {"exported_namespace", "exported_pod"}, {"pod_namespace", "pod_name"}, {"namespace", "pod"}};

// What a series' labels say of its device. The views are those of the labels.
struct DeviceLabels {
  std::string_view holder_ns[std::size(kHolderLabels)];
  std::string_view holder_pod[std::size(kHolderLabels)];
  std::string_view card;
  std::string_view slice;
  std::string_view index;
  std::string_view model;
  std::string_view host;
  std::string_view accelerator;

  void Set(std::string_view name, std::string_view value);
  // Its namespace and name.
  HolderLabels holder() const;
  bool Fit(GpuMetric::Only only) const;
};

// Those that Set reads, joined by commas.
std::string DeviceLabelNames();
// The same as DeviceLabels::Fit, as a matcher of PromQL. Can be empty.
std::string_view MatcherOf(GpuMetric::Only only);

}  // namespace runlens
