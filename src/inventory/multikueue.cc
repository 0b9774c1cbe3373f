#include "inventory/multikueue.h"

#include <algorithm>

namespace runlens {
namespace {

bool IsGatedByKueue(const Pod& pod) {
  return pod.node.empty() && std::ranges::count(pod.spec->scheduling_gates, "kueue.x-k8s.io/admission") > 0;
}

}  // namespace

bool IsCopy(const Object& object) { return object.labels.Has("kueue.x-k8s.io/multikueue-origin"); }

bool IsCopy(const Run& run) {
  // Its pods can outlast its job and its Workload.
  const bool has_workers_pod =
      !run.pods.empty() && run.pods.front().pod->labels.Has("kueue.x-k8s.io/multikueue-worker-workload-pod");
  return has_workers_pod || (run.root != nullptr && IsCopy(*run.root)) ||
         std::ranges::any_of(run.workloads, [](const WorkloadPtr& workload) { return IsCopy(*workload); });
}

bool IsOffer(const Run& run) {
  const auto* workload = As<Workload>(run.root.get());
  return workload != nullptr && workload->owners.empty() && run.pods.empty() && IsCopy(*workload);
}

std::vector<Text> OriginalsOf(const Run& copy) {
  std::vector<Text> names;
  for (const WorkloadPtr& workload : copy.workloads) names.push_back(workload->name);
  // A new job has not adopted its Workload yet, and a deleted one has lost it.
  for (const std::string_view key : {"kueue.x-k8s.io/prebuilt-workload-name", "kueue.x-k8s.io/workload"}) {
    if (const Text& name = copy.FindTag(key); names.empty() && !name.empty()) names.push_back(name);
  }
  return names;
}

bool IsDelegated(const Run& run) {
  const auto names_worker = [](const WorkloadPtr& workload) {
    return !workload->worker_cluster.empty() || !workload->nominated_workers.empty();
  };
  return std::ranges::any_of(run.workloads, names_worker) ||
         std::ranges::any_of(run.owners, [](const OwnerPtr& o) { return o->managed_by == kMultiKueueController; });
}

bool IsOnWorker(const Workload& workload) { return workload.is_admitted() && !workload.worker_cluster.empty(); }

const Workload* FindDispatched(const Run& run) {
  const Workload* finished = nullptr;
  for (const WorkloadPtr& workload : run.workloads) {
    if (workload->worker_cluster.empty()) continue;
    if (workload->is_admitted()) return workload.get();
    if (workload->is_finished()) finished = workload.get();
  }
  return finished;
}

bool MirrorsWorkersPod(const Pod& pod) {
  return IsGatedByKueue(pod) && (pod.TrueCondition("PodScheduled") != nullptr || !pod.statuses.empty());
}

bool HasOnlyPlaceholders(const Run& run) {
  const auto runs_on_worker_as_whole = [](const WorkloadPtr& workload) {
    const auto is_pod = [](const OwnerRef& owner) { return owner.kind == "Pod"; };
    return IsOnWorker(*workload) && !std::ranges::all_of(workload->owners, is_pod);
  };
  const auto is_placeholder = [](const RunPod& member) {
    return member.health == PodHealth::kUnbound && IsGatedByKueue(*member.pod);
  };
  return !run.pods.empty() && !run.workloads.empty() && std::ranges::all_of(run.workloads, runs_on_worker_as_whole) &&
         std::ranges::all_of(run.pods, is_placeholder);
}

}  // namespace runlens
