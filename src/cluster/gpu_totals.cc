#include "cluster/gpu_totals.h"

#include <algorithm>
#include <set>

#include "base/text/wording.h"
#include "inventory/nodes/device_index.h"

namespace runlens {
namespace {

// A file without pods is believed, unless its own runs say that they have some.
bool HasNoPodsAtAll(const Snapshot& snapshot) {
  bool any_run = false;
  bool any_pods = false;
  snapshot.ForEachRun([&](const RunPtr& run) {
    any_run = true;
    any_pods = !run->pods.empty() || run->lifecycle == Lifecycle::kActive || run->lifecycle == Lifecycle::kPlaced;
    return !any_pods;
  });
  return any_run && !any_pods;
}

// Devices that pods hold through claims which were not read would pass for free.
bool LacksClaims(const Snapshot& snapshot, bool is_recorded) {
  if (snapshot.devices().empty() || (!is_recorded && snapshot.WasRead(Kind::kDeviceClaim))) return false;
  bool lacks = false;
  snapshot.ForEachObject(Kind::kPod, [&](const Object& object) {
    const Pod& pod = *As<Pod>(&object);
    for (const Text& claim : pod.device_claims)
      lacks |= pod.holds_resources() && !pod.is_deleting() && snapshot.Find<DeviceClaim>(pod.ns, claim) == nullptr;
  });
  return lacks;
}

std::optional<std::vector<std::string>> CountedNamespaces(const Snapshot& snapshot) {
  if (snapshot.IsComplete(Kind::kPod)) return std::nullopt;
  std::set<std::string_view> namespaces;
  snapshot.ForEachObject(Kind::kPod, [&](const Object& pod) { namespaces.insert(pod.ns); });
  return std::vector<std::string>(namespaces.begin(), namespaces.end());
}

}  // namespace

GpuTotals GpuTotals::Of(const Cluster& cluster, const Snapshot& snapshot) {
  GpuTotals totals{.count = snapshot.gpus(), .visibility = snapshot.visibility()};
  for (const std::unique_ptr<Source>& source : cluster.sources()) {
    if (source->is_overlay() && cluster.sources().size() > 1) continue;
    totals.knows_nodes &= snapshot.WasRead(Kind::kNode, {}, source->system());
    totals.knows_pods &=
        snapshot.WasRead(Kind::kPod, {}, source->system()) || (cluster.IsRecorded() && HasNoPodsAtAll(snapshot));
  }
  totals.knows_nodes &= totals.visibility.SeesNodes();
  totals.knows_pods &= totals.visibility.SeesAllRuns();
  totals.lacks_claims = totals.knows_pods && LacksClaims(snapshot, cluster.IsRecorded());
  if (totals.knows_nodes && totals.knows_pods && cluster.IsRecorded())
    totals.counted_namespaces = CountedNamespaces(snapshot);
  return totals;
}

void GpuTotals::Write(JsonWriter& json) const {
  const auto known = [](bool is_known, Amount amount) { return is_known ? std::optional(amount) : std::nullopt; };
  const bool knows_use = knows_nodes && knows_gpu_use();
  json.Key("gpus").BeginObject().Field("capacity", known(knows_nodes, count.capacity));
  json.Field("used", known(knows_use, count.used)).Field("free", known(knows_use, count.free));
  json.Field("unusable", known(knows_use, count.unusable));
  if (knows_nodes && count.slices > 0) json.Field("slices", count.slices);
  if (counted_namespaces) json.ArrayField("counted_namespaces", *counted_namespaces);
  json.EndObject();
}

void GpuTotals::AddErrors(std::vector<std::string>& errors) const {
  if (!visibility.SeesNodes()) {
    errors.emplace_back("nodes and their GPUs are left out, as you may not list nodes");
  } else if (knows_nodes && !visibility.SeesAllRuns()) {
    errors.emplace_back("GPUs in use, and what others run on the nodes, are left out, as you may not list all pods");
  } else if (!knows_nodes) {
    errors.emplace_back("GPUs are not counted, because the nodes were not read");
  } else if (!knows_pods) {
    errors.emplace_back("GPUs in use are not counted, because the pods of some namespaces were not read");
  } else if (lacks_claims) {
    errors.emplace_back("GPUs in use are not counted, because the ResourceClaims of some pods were not read");
  }
}

void GpuTotals::AddRoomBasis(std::vector<std::string>& errors) const {
  if (!counted_namespaces) return;
  const std::string pods = counted_namespaces->empty()
                               ? "no pods"
                               : fmt::format("only pods of namespace{} {}", counted_namespaces->size() == 1 ? "" : "s",
                                             ListInWords(*counted_namespaces));
  errors.push_back(fmt::format(
      "the input has {}; unless it was saved with -A, other namespaces may be using what it shows as free", pods));
}

void GpuTotals::AddGpuBasis(std::vector<std::string>& errors) const {
  if (count.capacity > 0 && !lacks_claims) AddRoomBasis(errors);
}

void ReadGpus(Cluster& cluster, const std::stop_token& stop) {
  constexpr Kind kKinds[] = {Kind::kPod, Kind::kNode, Kind::kDeviceSlice, Kind::kDeviceClaim};
  cluster.Fetch(kKinds, Scope(), stop);
}

}  // namespace runlens
