#include "telemetry/device_table.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "base/text/safe_text.h"
#include "telemetry/gpu_store.h"

namespace runlens {
namespace {

// No node has more, so a source that says otherwise cannot fill memory.
constexpr std::size_t kMostDevicesOfPod = 256;
constexpr std::size_t kMostLabelBytes = 253;

std::string_view Bounded(std::string_view label) { return CutAtCharacter(label, kMostLabelBytes); }

std::string_view CardOf(const DeviceLabels& labels) {
  return Bounded(labels.card.empty() ? labels.accelerator : labels.card);
}

// A TPU's id ends in its number on the node.
std::string_view IndexOf(const DeviceLabels& labels) {
  return Bounded(labels.index.empty() ? labels.accelerator.substr(labels.accelerator.rfind('-') + 1) : labels.index);
}

// Two series can tell of one device, as when its Xid changes a label. Then the higher value counts.
void KeepTenancy(GpuSeries& series, Time start) {
  const Time whole_start = std::chrono::floor<std::chrono::seconds>(start);
  std::erase_if(series, [&](const GpuPoint& point) { return point.from() < whole_start; });
  const auto is_before = [](const GpuPoint& a, const GpuPoint& b) {
    return std::tie(a.unix_end, b.value) < std::tie(b.unix_end, a.value);
  };
  if (!std::ranges::is_sorted(series, is_before)) std::ranges::sort(series, is_before);
  series.erase(std::ranges::unique(series, {}, &GpuPoint::unix_end).begin(), series.end());
}

}  // namespace

GpuDevice DeviceOf(const DeviceLabels& labels) {
  const HolderLabels holder = labels.holder();
  return {Bounded(holder.ns), Bounded(holder.pod),   CardOf(labels),      Bounded(labels.slice),
          IndexOf(labels),    Bounded(labels.model), Bounded(labels.host)};
}

bool IsSameDevice(const GpuDevice& device, const DeviceLabels& labels) {
  return device.index == IndexOf(labels) && device.card == CardOf(labels) && device.slice == Bounded(labels.slice) &&
         (!device.card.empty() || device.host == Bounded(labels.host));
}

bool ComesBefore(const GpuDevice& a, const GpuDevice& b) {
  const auto key = [](const GpuDevice& d) {
    return std::tuple(d.ns.view(), d.pod.view(), d.index.view().size(), d.index.view(), d.slice.view(), d.card.view());
  };
  return key(a) < key(b);
}

DeviceTable::DeviceTable(std::span<const PodPtr> pods) {
  for (const PodPtr& pod : pods) holders_[{pod->ns, pod->name}].pod = pod.get();
}

GpuDevice* DeviceTable::Find(const DeviceLabels& labels) {
  const HolderLabels name = labels.holder();
  const auto holder = holders_.find({name.ns, name.pod});
  if (holder == holders_.end()) return nullptr;
  std::vector<GpuDevice>& devices = holder->second.devices;
  const auto found = std::ranges::find_if(devices, [&](const GpuDevice& d) { return IsSameDevice(d, labels); });
  if (found != devices.end()) return &*found;
  return devices.size() < kMostDevicesOfPod ? &devices.emplace_back(DeviceOf(labels)) : nullptr;
}

void DeviceTable::Add(GpuDevice device) {
  const auto holder = holders_.find({device.ns, device.pod});
  if (holder != holders_.end()) holder->second.devices.push_back(std::move(device));
}

std::vector<GpuDevice> DeviceTable::Finish() && {
  std::vector<GpuDevice> all;
  for (auto& entry : holders_) {
    const Pod& pod = *entry.second.pod;
    std::vector<GpuDevice>& devices = entry.second.devices;
    for (GpuDevice& device : devices) {
      for (GpuSeries& series : device.series) KeepTenancy(series, TenancyStart(pod));
    }
    std::erase_if(devices, [](const GpuDevice& d) { return std::ranges::all_of(d.series, &GpuSeries::empty); });
    // A store of several clusters can have a pod of the same name on another node.
    if (std::ranges::count(devices, pod.node, &GpuDevice::host) > 0)
      std::erase_if(devices, [&](const GpuDevice& device) { return device.host != pod.node; });
    std::ranges::sort(devices, ComesBefore);
    std::ranges::move(devices, std::back_inserter(all));
  }
  return all;
}

}  // namespace runlens
