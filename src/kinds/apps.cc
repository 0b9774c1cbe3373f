#include <utility>
#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

namespace {

constexpr ConditionNumbers kWithoutProbeTime = {.transition = 3, .reason = 4, .message = 5};

bool FinishDaemonSet(OwnerDraft& set, Reading& reading) {
  set.main.replicas = set.main.replicas.value_or(0);
  return FinishMain(set, reading);
}

auto MinReady(std::uint32_t number) { return Read<&Owner::min_ready_seconds>("minReadySeconds", number); }

ObjectSchema DeploymentSchema() {
  const auto spec = Fields<OwnerDraft>(MainReplicas(1),                    //
                                       MainTemplate("template", 3),        //
                                       MinReady(5),                        //
                                       Read<&Owner::paused>("paused", 7),  //
                                       Read<&Owner::deadline_seconds>("progressDeadlineSeconds", 9));
  const auto status = Fields<OwnerDraft>(
      Read<&Owner::observed_generation>("observedGeneration", 1), Read<&Owner::active>("replicas", 2),  //
      Read<&Owner::updated>("updatedReplicas", 3),                                                      //
      Read<&Owner::available>("availableReplicas", 4),                                                  //
      Conditions(6, {.transition = 7, .reason = 4, .message = 5}), Read<&Owner::ready>("readyReplicas", 7));
  return OwnerSchema<FinishMain>(spec, status);
}

ObjectSchema ReplicaSetSchema() {
  const auto status = Fields<OwnerDraft>(Read<&Owner::active>("replicas", 1),  //
                                         Read<&Owner::observed_generation>("observedGeneration", 3),
                                         Read<&Owner::ready>("readyReplicas", 4),          //
                                         Read<&Owner::available>("availableReplicas", 5),  //
                                         Conditions(6, kWithoutProbeTime));
  return OwnerSchema<FinishMain>(Fields<OwnerDraft>(MainReplicas(1), MainTemplate("template", 3), MinReady(4)), status);
}

ObjectSchema StatefulSetSchema() {
  const auto status = Fields<OwnerDraft>(Read<&Owner::observed_generation>("observedGeneration", 1),
                                         Read<&Owner::active>("replicas", 2),                 //
                                         Read<&Owner::ready>("readyReplicas", 3),             //
                                         Read<&Owner::updated>("updatedReplicas", 5),         //
                                         Read<&Owner::update_revision>("updateRevision", 7),  //
                                         Conditions(10, kWithoutProbeTime),                   //
                                         Read<&Owner::available>("availableReplicas", 11));
  return OwnerSchema<FinishMain>(Fields<OwnerDraft>(MainReplicas(1), MainTemplate("template", 3), MinReady(9)), status);
}

ObjectSchema DaemonSetSchema() {
  const auto status = Fields<OwnerDraft>(Read<&Owner::active>("currentNumberScheduled", 1),
                                         Read<&OwnerDraft::main, &RoleDraft::replicas>("desiredNumberScheduled", 3),
                                         Read<&Owner::ready>("numberReady", 4),  //
                                         Read<&Owner::observed_generation>("observedGeneration", 5),
                                         Read<&Owner::updated>("updatedNumberScheduled", 6),  //
                                         Read<&Owner::available>("numberAvailable", 7),       //
                                         Conditions(10, kWithoutProbeTime));
  return OwnerSchema<FinishDaemonSet>(Fields<OwnerDraft>(MainTemplate("template", 2), MinReady(4)), status);
}

OwnerTable ReplicaFields() { return InSpec(Fields<OwnerDraft>(MainReplicas(), MainTemplate("template"))); }

// Kueue admits its pods one by one.
ManifestForm DeploymentManifest() {
  return {ReplicaFields(), [](OwnerDraft& deployment, RunManifest& manifest, Reading& reading) {
            manifest.is_queued_as_pods = true;
            manifest.workloads = std::exchange(deployment.main.replicas, 1).value_or(1);
            AddPodSet(deployment.main, manifest, reading);
          }};
}

ManifestForm StatefulSetManifest() {
  return {ReplicaFields(), [](OwnerDraft& set, RunManifest& manifest, Reading& reading) {
            manifest.is_queued_as_pods = true;
            AddPodSet(set.main, manifest, reading);
          }};
}

// Its ReplicaSets are named after a hash, whose digits are spelled in these ten characters.
void OfDeployment(const PodMaker& deployment, PodNaming& naming) {
  OfReplicas({deployment.name + "-" + NameShape::Of("[4-9bcdf]", 6, 10)}, naming);
}

void OfStatefulSet(const PodMaker& set, PodNaming& naming) {
  naming.patterns.push_back({set.name.Regex() + (set.first_rank < 0 ? "-[0-9]+" : "-([0-9]+)")});
}

}  // namespace

std::vector<RunKind> AppsKinds() {
  return {{.group = "apps",
           .name = "Deployment",
           .short_name = "deploy",
           .plural = "deployments",
           .versions = {"v1"},
           .schema = DeploymentSchema,
           .is_built_in = true,
           .manifest = DeploymentManifest,
           .ending = WhenScaledToZero,
           .name_pods = OfDeployment,
           .rolls_out = true,
           .scales = true,
           .can_undo = true,
           .has_independent_pods = true},
          {.group = "apps",
           .name = "ReplicaSet",
           .short_name = "rs",
           .plural = "replicasets",
           .versions = {"v1"},
           .schema = ReplicaSetSchema,
           .is_built_in = true,
           .ending = WhenScaledToZero,
           .after_eviction = Replaces,
           .name_pods = OfReplicas,
           .scales = true,
           .has_independent_pods = true,
           .is_revision = true},
          {.group = "apps",
           .name = "StatefulSet",
           .short_name = "sts",
           .plural = "statefulsets",
           .versions = {"v1"},
           .schema = StatefulSetSchema,
           .is_built_in = true,
           .manifest = StatefulSetManifest,
           .ending = WhenScaledToZero,
           .after_eviction = Replaces,
           .name_pods = OfStatefulSet,
           .rolls_out = true,
           .scales = true,
           .can_undo = true,
           .starts_pods_in_order = true},
          {.group = "apps",
           .name = "DaemonSet",
           .short_name = "ds",
           .plural = "daemonsets",
           .versions = {"v1"},
           .schema = DaemonSetSchema,
           .is_built_in = true,
           .ending = WhenScaledToZero,
           .name_pods = OfReplicas,
           .rolls_out = true,
           .has_independent_pods = true,
           .runs_on_every_node = true}};
}

}  // namespace runlens
