#include <algorithm>
#include "base/text/strings.h"
#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

OwnerTable KubeflowSpecFields() {
  const auto role = Fields<RoleDraft>(Read<&RoleDraft::replicas>("replicas"), RoleTemplate());
  const auto open = [](OwnerDraft& job, const FieldValue& value, Reading&) -> RoleDraft& {
    return job.roles.emplace_back(RoleDraft{.name = value.key});
  };
  const auto roles = [&](std::string_view name) { return Enter(name, 0, role, open).Map(); };
  const auto scheduling =
      Fields<OwnerDraft>(Read<&Owner::gang_queue>("queue"), Read<&OwnerDraft::priority_class>("priorityClass"));
  return Fields<OwnerDraft>(
      roles("pytorchReplicaSpecs"), roles("tfReplicaSpecs"), roles("xgbReplicaSpecs"), roles("paddleReplicaSpecs"),
      roles("jaxReplicaSpecs"), roles("mpiReplicaSpecs"),
      Nest("elasticPolicy", Fields<OwnerDraft>(Read<&OwnerDraft::min_workers>("minReplicas"))),
      Nest("runPolicy", ControlFields() + Fields<OwnerDraft>(Nest("schedulingPolicy", scheduling))));
}

namespace {

ObjectSchema KubeflowJobSchema() {
  const auto status = Fields<OwnerDraft>(
      Conditions(),                                  //
      Read<&Owner::started_at>("startTime"),         //
      Read<&Owner::completed_at>("completionTime"),  //
      Enter("replicaStatuses", 0, CountFields(), [](OwnerDraft& job, const FieldValue&, Reading&) -> RoleCounts& {
        return job.counts.emplace_back();
      }).Map());
  return OwnerSchema<FinishCountedRoles>(KubeflowSpecFields(), status);
}

// The order of pod sets decides which gets a scarce flavor, and whose priority counts.
ManifestForm KubeflowManifest() {
  return {InSpec(KubeflowSpecFields()), [](OwnerDraft& job, RunManifest& manifest, Reading& reading) {
            static constexpr std::string_view kOrder[] = {"launcher", "chief", "master", "ps", "worker"};
            std::ranges::stable_sort(
                job.roles, {}, [](const RoleDraft& role) { return std::ranges::find(kOrder, ToLower(role.name)); });
            AddRoles(job, manifest, reading);
          }};
}

RoleAndRank InKubeflowJob(const Pod& pod, const Run& run) {
  RoleAndRank place{ToLower(pod.labels.Get("training.kubeflow.org/replica-type")),
                    IndexAt(pod, "training.kubeflow.org/replica-index")};
  // Each type counts from 0, but a master takes rank 0 and the workers follow it.
  const auto leads = [](const PodSet& set) { return set.name == "master" || set.name == "chief"; };
  const bool has_leader = std::ranges::any_of(
      run.owners, [&](const OwnerPtr& owner) { return std::ranges::any_of(owner->pod_sets, leads); });
  if (place.rank && place.role == "worker" && has_leader) ++*place.rank;
  return place;
}

// The pods of v2beta1 have a role, and no replica type.
RoleAndRank InMpiJob(const Pod& pod, const Run& /*run*/) {
  return {pod.labels.Get("training.kubeflow.org/job-role"), IndexAt(pod, "training.kubeflow.org/replica-index")};
}

// A master takes rank 0, and the workers follow it.
void OfKubeflowJob(const PodMaker& job, PodNaming& naming) {
  const bool has_leader = std::ranges::any_of(job.roles, [](const Text& r) { return r == "master" || r == "chief"; });
  for (const Text& role : job.roles) {
    naming.patterns.push_back(
        {(job.name + "-" + role.view()).Regex() + "-([0-9]+)", role.str(), has_leader && role == "worker" ? 1 : 0});
  }
}

// The launcher is a pod in kubeflow.org/v1, and a Job in v2beta1.
void OfMpiJob(const PodMaker& job, PodNaming& naming) {
  naming.patterns.push_back({job.name.Regex() + "-worker-[0-9]+", "worker"});
  naming.patterns.push_back({job.name.Regex() + "-launcher", "launcher"});
  OfJob({.name = job.name + "-launcher", .role = "launcher"}, naming);
}

AfterEviction AfterEvictionFromKubeflow(const Eviction& eviction) {
  if (eviction.pods.front()->spec->restart_policy != "Never") return {};
  return {AfterEviction::Outcome::kFails, "a failed pod ends it, unless its restartPolicy is ExitCode"};
}

RunKind KubeflowKind(std::string_view name, std::string_view plural) {
  return {.group = "kubeflow.org",
          .name = name,
          .plural = plural,
          .versions = {"v1"},
          .schema = KubeflowJobSchema,
          .manifest = KubeflowManifest,
          .wants = Wants::kEachOnce,
          .ending = ByCondition,
          .after_eviction = AfterEvictionFromKubeflow,
          .pod_label = "training.kubeflow.org/replica-type",
          .rank = InKubeflowJob,
          .name_pods = OfKubeflowJob};
}

}  // namespace

std::vector<RunKind> KubeflowKinds() {
  RunKind mpi = KubeflowKind("MPIJob", "mpijobs");
  mpi.versions = {"v2beta1", "v1"};
  mpi.name_pods = OfMpiJob;
  mpi.pod_label = "training.kubeflow.org/operator-name";
  mpi.rank = InMpiJob;
  return {KubeflowKind("PyTorchJob", "pytorchjobs"), KubeflowKind("TFJob", "tfjobs"),
          KubeflowKind("XGBoostJob", "xgboostjobs"), KubeflowKind("PaddleJob", "paddlejobs"),
          KubeflowKind("JAXJob", "jaxjobs"),         mpi};
}

}  // namespace runlens
