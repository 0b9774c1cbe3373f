#include <algorithm>
#include <utility>
#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

OwnerTable LeaderWorkerSpecFields() {
  const auto open_leader = [](OwnerDraft& set, const FieldValue&, Reading&) -> PodTemplateDraft& {
    return set.roles.emplace_back(RoleDraft{.name = "leader"}).pod;
  };
  const auto group =
      Fields<OwnerDraft>(Read<&OwnerDraft::main, &RoleDraft::width>("size"),
                         Enter("leaderTemplate", 0, PodTemplateFields(), open_leader), MainTemplate("workerTemplate"));
  return Fields<OwnerDraft>(MainReplicas(), Read<&OwnerDraft::startup_policy>("startupPolicy"),
                            Nest("leaderWorkerTemplate", group));
}

namespace {

void SetLeaderApart(OwnerDraft& set) {
  if (set.roles.empty()) return;
  set.roles.front().replicas = set.main.replicas;
  set.main.name = "worker";
  set.main.width = std::max(set.main.width, 1) - 1;
}

}  // namespace

// Its own counters are of groups.
bool FinishLeaderWorkerSet(OwnerDraft& set, Reading& reading) {
  for (std::int32_t* count : {&set.active, &set.ready, &set.updated}) *count = Times(*count, set.main.width);
  set.available = set.ready;
  set.starts_leader_first = set.startup_policy == "LeaderReady";
  SetLeaderApart(set);
  return FinishRoles(set, reading) && FinishMain(set, reading);
}

namespace {

ObjectSchema LeaderWorkerSetSchema() {
  const auto status = Fields<OwnerDraft>(Conditions(),                              //
                                         Read<&Owner::active>("replicas"),          //
                                         Read<&Owner::ready>("readyReplicas"),      //
                                         Read<&Owner::updated>("updatedReplicas"),  //
                                         Read<&Owner::observed_generation>("observedGeneration"));
  return OwnerSchema<FinishLeaderWorkerSet>(LeaderWorkerSpecFields(), status);
}

// Kueue admits its groups one by one.
ManifestForm LeaderWorkerSetManifest() {
  return {InSpec(LeaderWorkerSpecFields()), [](OwnerDraft& set, RunManifest& manifest, Reading& reading) {
            manifest.workloads = std::exchange(set.main.replicas, 1).value_or(1);
            SetLeaderApart(set);
            set.roles.push_back(set.main);
            AddRoles(set, manifest, reading);
          }};
}

RoleAndRank InLeaderWorkerSet(const Pod& pod, const Run& /*run*/) {
  const std::int64_t worker = IndexAt(pod, "leaderworkerset.sigs.k8s.io/worker-index").value_or(0);
  const std::int64_t group = IndexAt(pod, "leaderworkerset.sigs.k8s.io/group-index").value_or(0);
  const std::int64_t size = IndexAt(pod, "leaderworkerset.sigs.k8s.io/size").value_or(1);
  return {worker == 0 ? "leader" : "worker", (group * size) + worker};
}

void OfLeaderWorkerSet(const PodMaker& set, PodNaming& naming) {
  naming.patterns.push_back({set.name.Regex() + "-[0-9]+", "leader"});
  naming.patterns.push_back({set.name.Regex() + "-[0-9]+-[0-9]+", "worker"});
}

}  // namespace

std::vector<RunKind> LeaderWorkerSetKinds() {
  return {{.group = "leaderworkerset.x-k8s.io",
           .name = "LeaderWorkerSet",
           .short_name = "lws",
           .plural = "leaderworkersets",
           .versions = {"v1"},
           .schema = LeaderWorkerSetSchema,
           .manifest = LeaderWorkerSetManifest,
           .ending = WhenScaledToZero,
           .pod_label = "leaderworkerset.sigs.k8s.io/worker-index",
           .rank = InLeaderWorkerSet,
           .name_pods = OfLeaderWorkerSet,
           .rolls_out = true,
           .scales = true}};
}

}  // namespace runlens
