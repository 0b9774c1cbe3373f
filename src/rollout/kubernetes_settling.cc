#include "rollout/kubernetes_settling.h"

#include <algorithm>

#include "rollout/kubernetes_trouble.h"

namespace runlens {
namespace {

bool IsUnproven(const Container& container) { return container.role != Container::Role::kInit && !container.has_probe; }

std::string NoProbe(const Container& container) {
  return fmt::format("container {} has no readiness probe", container.name);
}

// Times are cut to whole seconds. The pod's own is by the API server's clock, and bounds that of a slow node.
Time StartOf(const Pod& pod, const ContainerStatus* status) {
  const bool runs = status == nullptr ? pod.phase == Pod::Phase::kRunning : status->state.is_running();
  if (!runs) return {};
  return std::max(pod.created_at, status == nullptr ? pod.started_at : status->state.started_at) + 1s;
}

void AddContainers(const Pod& pod, bool has_replicas, std::vector<Unproven>& unproven) {
  const bool may_finish = pod.spec->restart_policy == "Never" || pod.spec->restart_policy == "OnFailure";
  for (const Container& container : pod.spec->containers) {
    const ContainerStatus* status = pod.FindStatus(container.name);
    const bool has_finished =
        may_finish && status != nullptr && status->state.is_terminated() && status->state.exit_code == 0;
    if (!IsUnproven(container) || has_finished) continue;
    const bool has_restarted = status != nullptr && status->restarts > 0;
    unproven.push_back(
        {.id = fmt::format("{}/{}", pod.uid, container.name),
         .role = has_replicas ? container.name.str() : "",
         .place = fmt::format("pod {}", pod.name),
         .doubt = has_restarted ? fmt::format("container {} has restarted", container.name) : NoProbe(container),
         .started_at = StartOf(pod, status),
         .has_restarted = has_restarted});
  }
}

}  // namespace

std::vector<Unproven> FindUnproven(const Run& run, const Revision* revision, bool is_up) {
  const Owner& owner = *As<Owner>(run.root.get());
  if (owner.min_ready_seconds > 0) return {};
  std::vector<Unproven> unproven;
  bool has_pods = false;
  for (const RunPod& member : run.pods) {
    const Pod& pod = *member.pod;
    if (pod.is_finished() || pod.is_deleting() || (revision != nullptr && !IsOfRevision(pod, *revision))) continue;
    has_pods = true;
    AddContainers(pod, revision != nullptr, unproven);
  }
  if (has_pods || (revision != nullptr && is_up && owner.updated == 0)) return unproven;
  // Its pods were not read, or their watch is behind that of their owner.
  const Time made_at = (revision == nullptr ? run.created_at : revision->created_at) + 1s;
  for (const PodSet& set : owner.pod_sets) {
    for (const Container& container : set.spec->containers) {
      if (!IsUnproven(container)) continue;
      unproven.push_back({.id = "template",
                          .place = run.name.str(),
                          .doubt = NoProbe(container),
                          .started_at = is_up ? made_at : Time{}});
    }
  }
  return unproven;
}

}  // namespace runlens
