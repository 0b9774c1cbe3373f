#include "inventory/accelerators.h"

#include <algorithm>

#include "base/text/strings.h"

namespace runlens {
namespace {

struct Accelerator {
  std::string_view resource;  // A "*" at either end matches any text there.
  std::string_view noun;      // Empty: its own name says it best.
  bool is_slice = false;
};

constexpr std::string_view kOlderNeuronDevices = "aws.amazon.com/neurondevice";

constexpr Accelerator kAccelerators[] = {
    {"nvidia.com/gpu", "GPU"},
    {"nvidia.com/gpu.shared", "shared GPU", true},
    {"nvidia.com/mig-*", "", true},
    {"amd.com/spx_*", ""},
    {"amd.com/dpx_*", "", true},
    {"amd.com/qpx_*", "", true},
    {"amd.com/cpx_*", "", true},
    {"google.com/tpu", "TPU chip"},
    {"habana.ai/gaudi", "Gaudi card"},
    {kNeuronDevices, "Neuron device"},
    {kOlderNeuronDevices, "Neuron device"},
    {kNeuronCores, "Neuron core"},
    {"gpu.intel.com/i915", "GPU"},
    {"gpu.intel.com/xe", "GPU"},
    {"*/gpu", "GPU"},  // Nomad's, other makers', and the names that Kueue gives to DRA devices.
};

constexpr std::string_view kDriverPrefixes[] = {"gpu.", "tpu.", "gaudi.", "neuron."};

constexpr std::string_view kProductLabels[] = {
    "cloud.google.com/gke-accelerator",     "nvidia.com/gpu.product", "amd.com/gpu.product-name",
    "cloud.google.com/gke-tpu-accelerator", "device.model",           "node.kubernetes.io/instance-type",
};

const Accelerator* FindAccelerator(std::string_view resource) {
  if (resource.find('/') == std::string_view::npos) return nullptr;
  const auto* found = std::ranges::find_if(kAccelerators, [&](const Accelerator& row) {
    const std::string_view name = row.resource;
    if (name.starts_with('*')) return resource.ends_with(name.substr(1));
    return name.ends_with('*') ? resource.starts_with(name.substr(0, name.size() - 1)) : resource == name;
  });
  return found == std::end(kAccelerators) ? nullptr : found;
}

// NVIDIA's device plugin can offer slices under the name of whole cards. Only the node's labels tell.
bool SlicesPassForCards(const Node& node) {
  const auto is_several = [&](std::string_view label) { return ParseInteger(node.labels.Get(label)).value_or(1) > 1; };
  const std::string_view product = node.labels.Get("nvidia.com/gpu.product");
  return Contains(product, "-MIG-") || product.ends_with("-SHARED") ||
         (is_several("nvidia.com/gpu.replicas") && node.capacity.Get("nvidia.com/gpu.shared") == 0) ||
         is_several("cloud.google.com/gke-max-shared-clients-per-gpu") ||
         node.labels.Has("cloud.google.com/gke-gpu-partition-size");
}

}  // namespace

bool IsAccelerator(std::string_view resource) { return FindAccelerator(resource) != nullptr; }

bool IsAcceleratorDriver(std::string_view dra_driver) {
  return std::ranges::any_of(kDriverPrefixes, [&](std::string_view prefix) { return dra_driver.starts_with(prefix); });
}

std::string_view AcceleratorNoun(std::string_view resource) {
  const Accelerator* accelerator = FindAccelerator(resource);
  return accelerator == nullptr || accelerator->noun.empty() ? resource : accelerator->noun;
}

Amount CountGpus(const Resources& resources) {
  Amount total = 0;
  for (const auto& [resource, amount] : resources) {
    const bool is_second_view =
        (resource == kNeuronCores || resource == kOlderNeuronDevices) && resources.Get(kNeuronDevices) > 0;
    if (amount > 0 && !is_second_view && IsAccelerator(resource)) total = SaturatingAdd(total, amount);
  }
  return total;
}

Amount CountSlices(const Node& node) {
  Amount total = 0;
  for (const auto& [resource, amount] : node.capacity) {
    const Accelerator* accelerator = amount > 0 ? FindAccelerator(resource) : nullptr;
    if (accelerator != nullptr && (accelerator->is_slice || (resource == "nvidia.com/gpu" && SlicesPassForCards(node))))
      total = SaturatingAdd(total, amount);
  }
  return total;
}

bool MayHoldGpus(const Pod& pod) { return CountGpus(pod.spec->requests) > 0 || !pod.device_claims.empty(); }

Text AcceleratorOf(const Node& node) {
  const auto offered = std::ranges::find_if(
      node.capacity, [](const Resources::Entry& entry) { return entry.second > 0 && IsAccelerator(entry.first); });
  for (const std::string_view label : kProductLabels) {
    // Every cloud node has an instance type, with an accelerator or without.
    const bool applies = offered != node.capacity.end() || label != "node.kubernetes.io/instance-type";
    if (applies && !node.labels.Get(label).empty()) return node.labels.Get(label);
  }
  return offered == node.capacity.end() ? Text() : offered->first;
}

}  // namespace runlens
