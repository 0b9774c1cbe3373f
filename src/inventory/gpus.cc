#include "inventory/gpus.h"

#include <algorithm>
#include <set>

#include "inventory/device_index.h"

namespace runlens {
namespace {

Amount CountClaimed(std::span<const Pod* const> pods, const Snapshot& snapshot, bool holding_only) {
  std::set<std::string> units;
  for (const Pod* pod : pods) {
    if (holding_only && !pod->holds_resources()) continue;
    for (const Text& name : pod->device_claims) {
      const auto* claim = snapshot.Find<DeviceClaim>(pod->ns, name);
      if (claim == nullptr) continue;
      for (const DeviceAllocation& allocation : claim->devices) {
        if (auto unit = snapshot.devices().UnitOf(allocation)) units.insert(*std::move(unit));
      }
    }
  }
  return std::ssize(units);
}

// Pods can ask for Neuron cores on a node whose chips are counted as devices.
Amount CountRequested(const Node& node, const Resources& requested) {
  const Amount devices = node.capacity.Get(kNeuronDevices);
  const Amount cores = requested.Get(kNeuronCores);
  if (devices <= 0 || cores <= 0) return CountGpus(requested);
  const Amount cores_each = std::max<Amount>(node.capacity.Get(kNeuronCores) / devices, 1);
  return SaturatingAdd(requested.Get(kNeuronDevices), ((cores - 1) / cores_each) + 1);
}

}  // namespace

NodeGpus GpusOfNode(const Node& node, const Snapshot& snapshot) {
  constexpr Amount kMostOnANode = 1'000'000'000;  // Keeps sums over nodes from overflowing.
  // A device plugin and a DRA driver on one node offer the same cards.
  const DeviceIndex::Supply dra = snapshot.devices().On(node.name);
  NodeGpus gpus{.accelerator = AcceleratorOf(node)};
  if (gpus.accelerator.empty()) gpus.accelerator = dra.product;
  GpuCount& count = gpus.count;
  count.capacity = std::clamp(CountGpus(node.capacity), dra.count, kMostOnANode);
  gpus.allocatable = std::min(std::max(CountGpus(node.allocatable), dra.count), count.capacity);
  count.used = std::min(CountRequested(node, snapshot.RequestedOn(node)), kMostOnANode);
  if (dra.count > 0) count.used += CountClaimed(snapshot.PodsOn(node), snapshot, true);
  count.free = node.is_usable() ? std::max<Amount>(gpus.allocatable - count.used, 0) : 0;
  count.unusable = std::max<Amount>(count.capacity - count.used - count.free, 0);
  return gpus;
}

Amount GpusOfPods(std::span<const Pod* const> pods, const Snapshot& snapshot) {
  Amount total = CountClaimed(pods, snapshot, false);
  for (const Pod* pod : pods) total = SaturatingAdd(total, CountGpus(pod->spec->requests));
  return total;
}

}  // namespace runlens
