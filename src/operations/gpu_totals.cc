#include "operations/gpu_totals.h"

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

}  // namespace

GpuTotals GpuTotals::Of(const Cluster& cluster, const Snapshot& snapshot) {
  GpuTotals totals{.count = snapshot.gpus(), .sight = snapshot.sight()};
  for (const std::unique_ptr<Source>& source : cluster.sources()) {
    // It has no nodes of its own.
    if (source->system() == System::kOpenRl && cluster.sources().size() > 1) continue;
    totals.knows_nodes &= snapshot.WasRead(Kind::kNode, {}, source->system());
    totals.knows_pods &=
        snapshot.WasRead(Kind::kPod, {}, source->system()) || (cluster.IsRecorded() && HasNoPodsAtAll(snapshot));
  }
  totals.knows_nodes &= totals.sight.SeesNodes();
  totals.knows_pods &= totals.sight.SeesAllRuns();
  return totals;
}

void GpuTotals::Write(JsonWriter& json) const {
  const auto known = [](bool is_known, Amount amount) { return is_known ? std::optional(amount) : std::nullopt; };
  const bool knows_use = knows_nodes && knows_pods;
  json.Key("gpus").BeginObject().Field("capacity", known(knows_nodes, count.capacity));
  json.Field("used", known(knows_use, count.used)).Field("free", known(knows_use, count.free));
  json.Field("unusable", known(knows_use, count.unusable)).EndObject();
}

void GpuTotals::AddErrors(std::vector<std::string>& errors) const {
  if (!sight.SeesNodes()) {
    errors.emplace_back("nodes and their GPUs are left out, as you may not list nodes");
  } else if (knows_nodes && !sight.SeesAllRuns()) {
    errors.emplace_back("GPUs in use, and what others run on the nodes, are left out, as you may not list all pods");
  } else if (!knows_nodes) {
    errors.emplace_back("GPUs are not counted, because the nodes were not read");
  } else if (!knows_pods) {
    errors.emplace_back("GPUs in use are not counted, because the pods of some namespaces were not read");
  }
}

void ReadGpus(Cluster& cluster, const std::stop_token& stop) {
  constexpr Kind kKinds[] = {Kind::kPod, Kind::kNode, Kind::kDeviceSlice, Kind::kDeviceClaim};
  cluster.Fetch(kKinds, Scope(), stop);
}

}  // namespace runlens
