#include "inventory/gpus.h"

#include <algorithm>

#include "inventory/device_index.h"
#include "model/openrl.h"

namespace runlens {
namespace {

void AddUnitsOf(const DeviceClaim& claim, const Snapshot& snapshot, GpusByName& units) {
  for (const DeviceAllocation& allocation : claim.devices) {
    if (auto unit = snapshot.devices().UnitOf(allocation)) units.emplace(*std::move(unit), 1);
  }
}

Amount CountClaimed(std::span<const Pod* const> pods, const Snapshot& snapshot, bool holding_only) {
  GpusByName units;
  for (const Pod* pod : pods) {
    if (holding_only && !pod->holds_resources()) continue;
    for (const Text& name : pod->device_claims) {
      if (const auto* claim = snapshot.Find<DeviceClaim>(pod->ns, name)) AddUnitsOf(*claim, snapshot, units);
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
  if (count.capacity > 0) count.used += CountClaimed(snapshot.PodsOn(node), snapshot, true);
  count.free = node.is_usable() ? std::max<Amount>(gpus.allocatable - count.used, 0) : 0;
  count.unusable = std::max<Amount>(count.capacity - count.used - count.free, 0);
  return gpus;
}

Amount GpusOfPods(std::span<const Pod* const> pods, const Snapshot& snapshot) {
  Amount total = CountClaimed(pods, snapshot, false);
  for (const Pod* pod : pods) total = SaturatingAdd(total, CountGpus(pod->spec->requests));
  return total;
}

GpusByName GpuHoldings(const Run& run, const Snapshot& snapshot) {
  GpusByName held;
  for (const RunPod& member : run.pods) {
    const Pod& pod = *member.pod;
    if (!pod.holds_resources()) continue;
    if (const Amount gpus = CountGpus(pod.spec->requests); gpus > 0)
      held[fmt::format("pod/{}/{}", pod.ns, pod.name)] = gpus;
    for (const Text& name : pod.device_claims) {
      if (const auto* claim = snapshot.Find<DeviceClaim>(pod.ns, name)) AddUnitsOf(*claim, snapshot, held);
    }
  }
  // Where the claim or the pod was not read, OpenRL's own count stands in.
  for (const OpenRlWorkload* workload : OpenRlWorkloadsOf(run)) {
    const RunPod* member = PodOf(*workload, run);
    const bool is_counted = member != nullptr && (snapshot.Find<DeviceClaim>(run.ns, workload->claim) != nullptr ||
                                                  CountGpus(member->pod->spec->requests) > 0);
    const bool holds = member != nullptr ? member->pod->holds_resources()
                                         : workload->phase == "Running" && !snapshot.WasRead(Kind::kPod, run.ns);
    if (is_counted || !holds || workload->devices_held <= 0) continue;
    const Text& claim = workload->claim.empty() ? workload->name : workload->claim;
    held[fmt::format("claim/{}/{}", run.ns, claim)] = workload->devices_held;
  }
  return held;
}

}  // namespace runlens
