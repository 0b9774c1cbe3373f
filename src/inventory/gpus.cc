#include "inventory/gpus.h"

#include <algorithm>

#include "inventory/nodes/device_index.h"
#include "model/openrl.h"

namespace runlens {
namespace {

void AddUnitsOf(const DeviceClaim& claim, const Snapshot& snapshot, GpusByName& units) {
  for (const DeviceAllocation& allocation : claim.devices) {
    if (auto unit = snapshot.devices().UnitOf(allocation)) units.emplace(*std::move(unit), 1);
  }
}

std::set<std::string> UnitsClaimedBy(std::span<const Pod* const> pods, const Snapshot& snapshot, bool holding_only) {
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
  return units;
}

// The taints that follow these conditions can lag behind them.
constexpr std::string_view kRepellingConditions[] = {"DiskPressure", "MemoryPressure", "PIDPressure",
                                                     "NetworkUnavailable"};
// Of a node that is in trouble, not set up yet or on its way out. Other taints only reserve a node for some pods.
constexpr std::string_view kOutOfServiceTaints[] = {"node.kubernetes.io/disk-pressure",
                                                    "node.kubernetes.io/memory-pressure",
                                                    "node.kubernetes.io/pid-pressure",
                                                    "node.kubernetes.io/network-unavailable",
                                                    "node.kubernetes.io/not-ready",
                                                    "node.kubernetes.io/unreachable",
                                                    "node.kubernetes.io/unschedulable",
                                                    "node.kubernetes.io/out-of-service",
                                                    "node.cloudprovider.kubernetes.io/",
                                                    "ToBeDeletedByClusterAutoscaler",
                                                    "karpenter.sh/disrupt"};

bool TakesNewPods(const Node& node) {
  const auto repels = [](const Condition& condition) {
    return condition.is_true() && std::ranges::count(kRepellingConditions, condition.type.view()) > 0;
  };
  const auto puts_out_of_service = [](const Taint& taint) {
    const auto is_its = [&](std::string_view prefix) { return taint.key.view().starts_with(prefix); };
    return taint.effect != "PreferNoSchedule" && std::ranges::any_of(kOutOfServiceTaints, is_its);
  };
  return node.is_usable() && std::ranges::none_of(node.conditions, repels) &&
         std::ranges::none_of(node.taints, puts_out_of_service);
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
  const std::set<std::string> claimed = UnitsClaimedBy(snapshot.PodsOn(node), snapshot, true);
  const DeviceIndex& devices = snapshot.devices();
  const DeviceIndex::Supply dra =
      devices.empty() ? DeviceIndex::Supply() : devices.On(node.name, claimed, UnhealthyDevicesOn(node, snapshot));
  NodeGpus gpus{.accelerator = AcceleratorOf(node), .tainted = dra.tainted, .taint = dra.taint};
  if (gpus.accelerator.empty()) gpus.accelerator = dra.product;
  GpuCount& count = gpus.count;
  // A device plugin and a DRA driver on one node offer the same cards.
  count.capacity = std::clamp(CountGpus(node.capacity), dra.count, kMostOnANode);
  count.slices = std::clamp(CountSlices(node), dra.slices, count.capacity);
  const Amount offered = std::min(std::max(CountGpus(node.allocatable), dra.count), count.capacity);
  gpus.allocatable = offered - dra.tainted;
  count.used = std::min(CountRequested(node, snapshot.RequestedOn(node)), kMostOnANode);
  if (count.capacity > 0) count.used += std::ssize(claimed);
  // Without a device plugin, DRA serves requests through claims of its own, whose devices are among those withheld.
  const Amount idle = CountGpus(node.allocatable) == 0
                          ? offered - std::max(count.used, std::ssize(claimed) + dra.withheld)
                          : offered - count.used - dra.withheld;
  count.free = TakesNewPods(node) ? std::max<Amount>(idle, 0) : 0;
  count.unusable = std::max<Amount>(count.capacity - count.used - count.free, 0);
  return gpus;
}

std::set<Text> UnhealthyDevicesOn(const Node& node, const Snapshot& snapshot) {
  // A finished pod's report is never updated. It stands until the node comes back, or gives devices to another pod.
  const Condition* ready = node.TrueCondition("Ready");
  Time outdated_before = ready == nullptr ? Time{} : ready->changed_at;
  for (const Pod* pod : snapshot.PodsOn(node)) {
    if (!pod->device_claims.empty()) outdated_before = std::max(outdated_before, pod->started_at);
  }
  std::set<Text> ids;
  for (const Pod* pod : snapshot.PodsOn(node)) {
    // For a device plugin's devices, the node's allocatable tells.
    if (pod->is_finished() && (pod->device_claims.empty() || pod->last_exit_at() < outdated_before)) continue;
    for (const ContainerStatus& status : pod->statuses)
      ids.insert(status.unhealthy_devices.begin(), status.unhealthy_devices.end());
  }
  return ids;
}

Amount GpusOfPods(std::span<const Pod* const> pods, const Snapshot& snapshot) {
  Amount total = std::ssize(UnitsClaimedBy(pods, snapshot, false));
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
