#include "telemetry/gpu_window.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "metrics/exposition.h"
#include "telemetry/device_table.h"
#include "telemetry/gpu_store.h"

namespace runlens {
namespace {

constexpr std::size_t kMostDevicesOfNode = 1024;

struct ScrapedDevice {
  GpuDevice device;
  std::array<const GpuMetric*, kGpuMeasures> sources{};

  void Put(GpuMeasure measure, const GpuMetric* source, GpuPoint point) {
    const GpuMetric*& best = sources[static_cast<std::size_t>(measure)];
    GpuSeries& series = device[measure];
    if (best == nullptr || source < best || (source == best && point.value > series.front().value)) {
      best = source;
      series = {point};
    }
  }
};

void AppendPoint(GpuSeries& series, GpuPoint point) {
  if (!series.empty() && point.to() <= series.back().to()) return;
  if (!series.empty() && point.to() - series.back().to() <= GpuWindow::kLongestGap) {
    point.seconds = point.unix_end - series.back().unix_end;
    if (point.value == series.back().value) {
      point.seconds += series.back().seconds;
      series.pop_back();
    }
  }
  if (series.size() == GpuWindow::kMostPoints) series.erase(series.begin());
  series.push_back(point);
}

}  // namespace

Result<std::vector<GpuDevice>> ParseGpuScrape(ByteStream& scrape, Time now) {
  std::vector<ScrapedDevice> scraped;
  const auto visit = [&](const Sample& sample) -> Result<void> {
    const auto metric = std::ranges::find(GpuMetrics(), sample.family, &GpuMetric::name);
    if (metric == GpuMetrics().end()) return {};
    DeviceLabels labels;
    for (const SampleLabel& label : sample.labels) labels.Set(label.name, label.value);
    const HolderLabels holder = labels.holder();
    const std::optional<float> value = PlausibleValue(metric->measure, sample.value * metric->scale);
    if (!value || holder.pod.empty() || !labels.Fit(metric->only)) return {};
    auto found = std::ranges::find_if(scraped, [&](const ScrapedDevice& known) {
      return known.device.pod == holder.pod && known.device.ns == holder.ns && IsSameDevice(known.device, labels);
    });
    if (found == scraped.end()) {
      if (scraped.size() == kMostDevicesOfNode)
        return Fail(Code::kUnavailable, "it has more than {} devices", kMostDevicesOfNode);
      found = scraped.insert(found, {DeviceOf(labels)});
    }
    const GpuPoint point{.unix_end = static_cast<std::uint32_t>(ToUnixSeconds(now)), .value = *value};
    found->Put(metric->measure, &*metric, point);
    // All counters of utilization stand equal for the peak.
    if (metric->measure == GpuMeasure::kUtilization) found->Put(GpuMeasure::kPeak, GpuMetrics().data(), point);
    return {};
  };
  RETURN_IF_ERROR(ParseExposition(scrape, ExpositionFormat::kText, visit));
  std::vector<GpuDevice> devices;
  for (ScrapedDevice& each : scraped) devices.push_back(std::move(each.device));
  return devices;
}

void GpuWindow::Add(std::vector<GpuDevice> scrape, Time now) {
  const auto key = [](const GpuDevice& d) { return std::tie(d.pod, d.index, d.card, d.slice, d.ns); };
  for (GpuDevice& fresh : scrape) {
    const auto known = std::ranges::find(devices_, key(fresh), key);
    if (known == devices_.end()) {
      if (devices_.size() < kMostDevicesOfNode) devices_.push_back(std::move(fresh));
      continue;
    }
    for (std::size_t i = 0; i < kGpuMeasures; ++i) {
      for (const GpuPoint& point : fresh.series[i]) AppendPoint(known->series[i], point);
    }
  }
  const auto is_over = [&](const GpuSeries& series) {
    return series.empty() || now - series.back().to() > kLongestGap;
  };
  std::erase_if(devices_, [&](const GpuDevice& device) { return std::ranges::all_of(device.series, is_over); });
}

std::vector<GpuDevice> GpuWindow::DevicesOf(const Pod& pod) const {
  const std::int64_t start = ToUnixSeconds(TenancyStart(pod));
  std::vector<GpuDevice> devices;
  for (const GpuDevice& device : devices_) {
    if (device.pod != pod.name || device.ns != pod.ns) continue;
    for (GpuSeries& series : devices.emplace_back(device).series) {
      std::erase_if(series, [&](const GpuPoint& point) { return point.unix_end <= start; });
      if (series.empty()) continue;
      GpuPoint& first = series.front();
      first.seconds = static_cast<std::uint32_t>(std::min<std::int64_t>(first.seconds, first.unix_end - start));
    }
  }
  return devices;
}

}  // namespace runlens
