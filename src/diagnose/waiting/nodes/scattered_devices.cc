#include "diagnose/waiting/nodes/scattered_devices.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/waiting/nodes/no_room.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"
#include "model/devices.h"

namespace runlens {
namespace {

// By the driver, whose own class has its name. Nothing where it is not known which devices would do.
std::optional<Resources> DevicesClaimedBy(const Pod& pod, const Snapshot& snapshot) {
  Resources wanted;
  for (const Text& name : pod.device_claims) {
    const auto* claim = snapshot.Find<DeviceClaim>(pod.ns, name);
    // One that is allocated already ties the pod to its node.
    if (claim == nullptr || !claim->devices.empty()) return std::nullopt;
    for (const DeviceRequest& request : claim->requests) {
      if (request.admin_access || !IsAcceleratorDriver(request.device_class)) continue;
      if (request.has_selectors || request.mode == "All") return std::nullopt;
      wanted[request.device_class] = SaturatingAdd(wanted.Get(request.device_class), request.count);
    }
  }
  return wanted;
}

Evidence ListFreeDevices(const NodeSet& nodes, const NodeIndex& index) {
  std::vector<std::pair<Amount, std::size_t>> freest;
  for (const std::size_t node : nodes) freest.emplace_back(index.free_devices().Get(node).value_or(0), node);
  std::ranges::stable_sort(freest, std::greater(), &std::pair<Amount, std::size_t>::first);
  std::vector<Phrase> items;
  items.reserve(freest.size());
  for (const auto& [free, node] : freest)
    items.push_back(Say("{} {} of {}", NameNode(index[node].node->name), free, index.devices().Get(node).value_or(0)));
  return {Evidence::kNode, "Free", Phrase::List(items, 4)};
}

}  // namespace

std::optional<Verdict> DevicesAreScattered(const Inquiry& inquiry, const Pod& pod, const NodeSurvey& survey) {
  const Snapshot& snapshot = inquiry.snapshot;
  if (!snapshot.WasRead(Kind::kPod) || !snapshot.WasRead(Kind::kDeviceClaim)) return std::nullopt;
  std::optional<Resources> wanted = DevicesClaimedBy(pod, snapshot);
  if (!wanted) return std::nullopt;
  // Without a device plugin, DRA serves a request for "nvidia.com/gpu" from the driver "gpu.nvidia.com".
  Resources others;
  for (const auto& [resource, amount] : pod.spec->requests) {
    const bool is_device = amount > 0 && IsAccelerator(resource);
    Amount& sum =
        is_device ? (*wanted)[fmt::format("{}.{}", After(resource, "/"), Before(resource, "/"))] : others[resource];
    sum = SaturatingAdd(sum, amount);
  }
  if (wanted->size() != 1) return std::nullopt;

  const Text& driver = wanted->begin()->first;
  const Amount need = wanted->begin()->second;
  const NodeIndex& index = survey.index;
  const NodeSet nodes = index.free().Fitting(others, index.WithDriver(driver, survey.fitting | survey.full));
  const NodeAmounts& free = index.free_devices();
  if (index.devices().Most(nodes) < need || free.Most(nodes) >= need || free.Sum(nodes, need) < need)
    return std::nullopt;
  const Phrase reason = SayScattered(Count(need, driver.view().starts_with("gpu.") ? "GPU" : "device"), free, nodes);
  Verdict verdict = WaitVerdict(inquiry, Cause::kGpuFragmentation, reason, "waiting for a node", Say("it {}", reason));
  if (inquiry.is_brief()) return verdict;
  verdict.evidence.push_back(ListFreeDevices(nodes, index));
  verdict.next_steps = {Say("It starts by itself once one node has {} free.", need),
                        MendOrResubmit(inquiry.run, "with fewer devices per pod")};
  return verdict;
}

}  // namespace runlens
