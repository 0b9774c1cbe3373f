#include "inventory/ranks.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/text/strings.h"

namespace runlens {
namespace {

using Index = std::optional<std::int64_t>;

struct Place {
  Text role;
  Index rank;
};

Index IndexAt(const Pod& pod, std::string_view key) {
  const Index index = ParseInteger(pod.AnnotationOrLabel(key));
  return index && *index >= 0 && *index <= std::numeric_limits<std::int32_t>::max() ? index : std::nullopt;
}

Index CompletionIndex(const Pod& pod) { return IndexAt(pod, "batch.kubernetes.io/job-completion-index"); }

Place InLeaderWorkerSet(const Pod& pod, const Run& /*run*/) {
  const std::int64_t worker = IndexAt(pod, "leaderworkerset.sigs.k8s.io/worker-index").value_or(0);
  const std::int64_t group = IndexAt(pod, "leaderworkerset.sigs.k8s.io/group-index").value_or(0);
  const std::int64_t size = IndexAt(pod, "leaderworkerset.sigs.k8s.io/size").value_or(1);
  return {worker == 0 ? "leader" : "worker", (group * size) + worker};
}

Place InJobSet(const Pod& pod, const Run& run) {
  Place place{pod.labels.Get("jobset.sigs.k8s.io/replicatedjob-name"), CompletionIndex(pod)};
  const std::int64_t job_index = IndexAt(pod, "jobset.sigs.k8s.io/job-index").value_or(0);
  if (job_index == 0 || pod.owner() == nullptr) return place;
  const auto job = std::ranges::find(run.owners, pod.owner()->uid, &Owner::uid);
  const std::int64_t pods_in_job = job == run.owners.end() ? 1 : (*job)->completions.value_or(1);
  if (place.rank || pods_in_job == 1) place.rank = (job_index * pods_in_job) + place.rank.value_or(0);
  return place;
}

Place InKubeflowJob(const Pod& pod, const Run& run) {
  Place place{ToLower(pod.labels.Get("training.kubeflow.org/replica-type")),
              IndexAt(pod, "training.kubeflow.org/replica-index")};
  // Each type counts from 0, but a master takes rank 0 and the workers follow it.
  const auto leads = [](const PodSet& set) { return set.name == "master" || set.name == "chief"; };
  const bool has_leader = std::ranges::any_of(
      run.owners, [&](const OwnerPtr& owner) { return std::ranges::any_of(owner->pod_sets, leads); });
  if (place.rank && place.role == "worker" && has_leader) ++*place.rank;
  return place;
}

Place InRayCluster(const Pod& pod, const Run& /*run*/) {
  const bool spans_hosts = IndexAt(pod, "ray.io/replica-host-index").has_value();
  return {pod.labels.Get("ray.io/node-type"),
          spans_hosts ? std::nullopt : IndexAt(pod, "ray.io/worker-group-replica-index")};
}

Place InNomadJob(const Pod& pod, const Run& /*run*/) {
  return {pod.labels.Get("nomad/group"), IndexAt(pod, "nomad/index")};
}

Place Elsewhere(const Pod& pod) {
  Place place{{}, CompletionIndex(pod)};
  for (const std::string_view key : {"apps.kubernetes.io/pod-index", "kueue.x-k8s.io/pod-group-pod-index"}) {
    if (!place.rank) place.rank = IndexAt(pod, key);
  }
  for (const std::string_view key : {"training.kubeflow.org/job-role", "openrl.io/role", "spark-role", "role"}) {
    if (place.role.empty()) place.role = pod.labels.Get(key);
  }
  return place;
}

struct Operator {
  std::string_view label;  // Marks its pods.
  Place (*place)(const Pod& pod, const Run& run);
};

constexpr Operator kOperators[] = {
    {"leaderworkerset.sigs.k8s.io/worker-index", InLeaderWorkerSet},
    {"jobset.sigs.k8s.io/replicatedjob-name", InJobSet},
    {"training.kubeflow.org/replica-type", InKubeflowJob},
    {"ray.io/node-type", InRayCluster},
    {"nomad/group", InNomadJob},
};

}  // namespace

void AssignRanks(Run& run) {
  for (RunPod& member : run.pods) {
    const Pod& pod = *member.pod;
    const auto* maker = std::ranges::find_if(kOperators, [&](const Operator& o) { return pod.labels.Has(o.label); });
    Place place = maker == std::end(kOperators) ? Elsewhere(pod) : maker->place(pod, run);
    member.role = std::move(place.role);
    if (place.rank <= std::numeric_limits<std::int32_t>::max() && place.rank >= 0) member.rank = *place.rank;
  }
  std::ranges::sort(run.pods, {}, [](const RunPod& p) { return std::tie(p.rank, p.role, p.pod->name); });
}

}  // namespace runlens
