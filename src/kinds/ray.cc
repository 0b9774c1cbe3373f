#include <fmt/core.h>
#include <algorithm>
#include <utility>
#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

OwnerTable RayClusterSpecFields() {
  const auto group = Fields<RoleDraft>(Read<&RoleDraft::name>("groupName"),            //
                                       Read<&RoleDraft::replicas>("replicas"),         //
                                       Read<&RoleDraft::min_replicas>("minReplicas"),  //
                                       Read<&RoleDraft::max_replicas>("maxReplicas"),  //
                                       Read<&RoleDraft::width>("numOfHosts"),          //
                                       Read<&RoleDraft::suspended>("suspend"),         //
                                       RoleTemplate());
  const auto open_head = [](OwnerDraft& cluster, const FieldValue&, Reading&) -> RoleDraft& {
    return *cluster.roles.insert(cluster.roles.begin(), RoleDraft{.name = "head"});
  };
  return Fields<OwnerDraft>(
      Enter("headGroupSpec", 0, Fields<RoleDraft>(RoleTemplate()), open_head),
      Nest<&OwnerDraft::roles>("workerGroupSpecs", group), Read<&OwnerDraft::autoscales>("enableInTreeAutoscaling"),
      Nest("autoscalerOptions", Fields<OwnerDraft>(Nest<&OwnerDraft::autoscaler>("resources", ResourceFields()))));
}

OwnerTable RayJobSpecFields() { return Fields<OwnerDraft>(Nest("rayClusterSpec", RayClusterSpecFields())); }

namespace {

bool FinishRayCluster(OwnerDraft& cluster, Reading& reading) {
  if (cluster.TrueCondition("HeadPodReady") != nullptr) cluster.ready = ToInt32(std::int64_t{cluster.ready} + 1);
  return FinishRoles(cluster, reading);
}

ObjectSchema RayJobSchema() {
  const auto status = Fields<OwnerDraft>(Read<&Owner::phase>("jobDeploymentStatus"),  //
                                         Read<&Owner::result>("jobStatus"),           //
                                         Read<&Owner::reason>("reason"),              //
                                         Read<&Owner::message>("message"),            //
                                         Read<&Owner::started_at>("startTime"),       //
                                         Read<&Owner::completed_at>("endTime"),       //
                                         Read<&Owner::observed_generation>("observedGeneration"));
  return OwnerSchema<FinishRoles>(RayJobSpecFields() + ControlFields(), status);
}

ObjectSchema RayClusterSchema() {
  const auto status =
      Fields<OwnerDraft>(Conditions(),                                //
                         Read<&Owner::phase>("state"),                //
                         Read<&Owner::reason>("reason"),              //
                         Read<&Owner::ready>("readyWorkerReplicas"),  //
                         Read<&Owner::observed_generation>("observedGeneration"), Moment("lastUpdateTime"));
  return OwnerSchema<FinishRayCluster>(RayClusterSpecFields() + ControlFields(), status);
}

constexpr Amount kMebibyte = Amount{1} << 20U;

// KubeRay adds these containers, and with these resources unless it is told otherwise.
Container RayAutoscaler(const OwnerDraft& cluster) {
  const Resources usual{{"cpu", 500}, {"memory", 512 * kMebibyte}};
  Container autoscaler = cluster.autoscaler.value_or(Container{.requests = usual, .limits = usual});
  autoscaler.name = "autoscaler";
  return autoscaler;
}

Container RaySubmitter() {
  return {.name = "ray-job-submitter",
          .requests = {{"cpu", 500}, {"memory", 200 * kMebibyte}},
          .limits = {{"cpu", 1000}, {"memory", 1024 * kMebibyte}}};
}

void AddToRayHead(OwnerDraft& cluster, Container container) {
  if (!cluster.roles.empty()) cluster.roles.front().pod.spec.containers.push_back(std::move(container));
}

void AddRayCluster(OwnerDraft& cluster, RunManifest& manifest, Reading& reading) {
  if (cluster.autoscales) AddToRayHead(cluster, RayAutoscaler(cluster));
  if (cluster.autoscales && cluster.annotations.Get("kueue.x-k8s.io/elastic-job") != "true")
    manifest.kueue_refuses = "enableInTreeAutoscaling without the annotation kueue.x-k8s.io/elastic-job";
  AddRoles(cluster, manifest, reading);
}

void AddRayJob(OwnerDraft& job, RunManifest& manifest, Reading& reading) {
  // On a cluster that is there already, it is for Ray to say when it starts.
  manifest.has_known_pods = job.cluster_selector.empty();
  if (!manifest.has_known_pods) return;
  if (!job.shuts_down) manifest.kueue_refuses = "a RayJob without shutdownAfterJobFinishes: true";
  if (job.submission_mode == "SidecarMode") AddToRayHead(job, RaySubmitter());
  AddRayCluster(job, manifest, reading);
  if (!job.submission_mode.empty() && job.submission_mode != "K8sJobMode") return;
  job.main.name = "submitter";
  if (job.main.pod.spec.containers.empty()) job.main.pod.spec.containers.push_back(RaySubmitter());
  AddPodSet(job.main, manifest, reading);
}

ManifestForm RayJobManifest() {
  const auto submission = Fields<OwnerDraft>(
      Read<&OwnerDraft::submission_mode>("submissionMode"), Read<&OwnerDraft::cluster_selector>("clusterSelector"),
      Read<&OwnerDraft::shuts_down>("shutdownAfterJobFinishes"), MainTemplate("submitterPodTemplate"));
  return {InSpec(RayJobSpecFields() + ControlFields() + submission), AddRayJob};
}

ManifestForm RayClusterManifest() { return {InSpec(RayClusterSpecFields() + ControlFields()), AddRayCluster}; }

ManifestForm RayServiceManifest() {
  return {InSpec(Fields<OwnerDraft>(Nest("rayClusterConfig", RayClusterSpecFields()))), AddRayCluster};
}

// "Complete" says only that the Ray job is over.
Ending EndingOfRayJob(const Owner& owner) {
  if (owner.phase == "Failed" || owner.phase == "ValidationFailed") return {Run::Outcome::kFailed};
  if (owner.phase != "Complete") return {};
  if (owner.result == "STOPPED") return {Run::Outcome::kStopped};
  return {owner.result == "SUCCEEDED" ? Run::Outcome::kSucceeded : Run::Outcome::kFailed};
}

bool FinishRayService(OwnerDraft& service, Reading& reading) {
  KeepParts(service, [](const PartStatus& app) { return app.phase == "DEPLOY_FAILED" || app.phase == "UNHEALTHY"; });
  return FinishRoles(service, reading);
}

ObjectSchema RayServiceSchema() {
  const auto app = Fields<PartStatus>(Read<&PartStatus::phase>("status"), Read<&PartStatus::message>("message"));
  const auto open_app = [](OwnerDraft& service, const FieldValue& value, Reading&) -> PartStatus& {
    return service.all_parts.emplace_back(PartStatus{.name = value.key});
  };
  const auto apps = Fields<OwnerDraft>(Enter("applicationStatuses", 0, app, open_app).Map());
  return OwnerSchema<FinishRayService>(
      Fields<OwnerDraft>(Nest("rayClusterConfig", RayClusterSpecFields())),
      Fields<OwnerDraft>(Conditions(), Nest("activeServiceStatus", apps), Nest("pendingServiceStatus", apps)));
}

std::optional<OwnTrouble> ServiceIsNotUp(const Owner& service, const Run& /*run*/, Time /*now*/) {
  if (!service.parts.empty()) {
    const PartStatus& app = service.parts.front();
    return OwnTrouble{.cause = Cause::kNotServing,
                      .reason = fmt::format("its application {} is {}", app.name, app.phase),
                      .message = app.message};
  }
  const Condition* ready = service.FindCondition("Ready");
  if (ready == nullptr || ready->is_true() || ready->reason != "ValidationFailed") return std::nullopt;
  return OwnTrouble{.cause = Cause::kInvalidSpec, .reason = "KubeRay refuses its spec", .message = ready->message};
}

// Its pods all run while Ray finds no place for the entrypoint, or sets up its environment.
std::optional<OwnTrouble> RayJobIsPending(const Owner& job, const Run& /*run*/, Time /*now*/) {
  if (job.phase != "Running" || job.result != "PENDING") return std::nullopt;
  return OwnTrouble{Lifecycle::kWaiting, Cause::kQueued, "Ray has not started its job, which is PENDING", job.message};
}

AfterEviction AfterEvictionFromRay(const Eviction& eviction) {
  const auto is_head = [](const Pod* pod) { return pod->labels.Get("ray.io/node-type") == "head"; };
  if (eviction.run.kind != "RayJob" || std::ranges::none_of(eviction.pods, is_head)) return {};
  return {AfterEviction::Outcome::kFails, "the job would end with its Ray head"};
}

// An index counts within one worker group, so it is no rank where there are several.
RoleAndRank InRayCluster(const Pod& pod, const Run& run) {
  const bool has_groups =
      std::ranges::any_of(run.owners, [](const OwnerPtr& owner) { return owner->pod_sets.size() > 2; });
  const bool spans_hosts = IndexAt(pod, "ray.io/replica-host-index").has_value();
  return {pod.labels.Get("ray.io/node-type"),
          spans_hosts || has_groups ? std::nullopt : IndexAt(pod, "ray.io/worker-group-replica-index")};
}

constexpr std::size_t kMaxRayPrefix = 50;

void AddRayHead(const NameShape& cluster, PodNaming& naming) {
  for (const NameShape& prefix : cluster.Cut(kMaxRayPrefix)) {
    naming.patterns.push_back({fmt::format("{}-head(?:-{})?", prefix.Regex(), RandomEnd().Regex()), "head"});
  }
}

void AddRayWorkers(const NameShape& cluster, const NameShape& group, PodNaming& naming) {
  for (const NameShape& prefix : (cluster + "-" + group).Cut(kMaxRayPrefix)) {
    naming.patterns.push_back({(prefix + "-worker-" + RandomEnd()).Regex(), "worker"});
  }
  // Before KubeRay 1.2 the group came last, and a long name lost its start, which leaves too little to go by.
  const NameShape old_stem = cluster + "-worker-" + group + "-";
  naming.patterns.push_back({(old_stem + RandomEnd()).Regex(), "worker"});
  if (old_stem.longest() > kMaxRayPrefix) KnowAtBest(naming, NamesKnown::kUsual);
}

void OfRayCluster(const PodMaker& cluster, PodNaming& naming) {
  AddRayHead(cluster.name, naming);
  for (std::size_t i = 1; i < cluster.roles.size(); ++i) AddRayWorkers(cluster.name, cluster.roles[i].view(), naming);
}

// Each attempt has a cluster of its own: "<name>-<random>", or before KubeRay 1.4 "<name>-raycluster-<random>".
void OfRayService(const PodMaker& service, PodNaming& naming) {
  for (const char* infix : {"-", "-raycluster-"}) {
    AddRayHead(service.name + infix + RandomEnd(), naming);
    AddRayWorkers(service.name + infix + RandomEnd(), NameShape::Anything(), naming);
  }
}

// A Job of its own name submits it, and prints the driver's log.
void OfRayJob(const PodMaker& job, PodNaming& naming) {
  OfRayService(job, naming);
  OfJob({job.name}, naming);
}

}  // namespace

std::vector<RunKind> RayKinds() {
  return {{.group = "ray.io",
           .name = "RayJob",
           .plural = "rayjobs",
           .versions = {"v1", "v1alpha1"},
           .schema = RayJobSchema,
           .manifest = RayJobManifest,
           .wants = Wants::kItsChildren,
           .ending = EndingOfRayJob,
           .trouble = RayJobIsPending,
           .name_pods = OfRayJob},
          {.group = "ray.io",
           .name = "RayCluster",
           .plural = "rayclusters",
           .versions = {"v1", "v1alpha1"},
           .schema = RayClusterSchema,
           .manifest = RayClusterManifest,
           .ending = NeverEnds,
           .after_eviction = AfterEvictionFromRay,
           .pod_label = "ray.io/node-type",
           .rank = InRayCluster,
           .name_pods = OfRayCluster},
          {.group = "ray.io",
           .name = "RayService",
           .plural = "rayservices",
           .versions = {"v1", "v1alpha1"},
           .schema = RayServiceSchema,
           .manifest = RayServiceManifest,
           .wants = Wants::kItsChildren,
           .ending = NeverEnds,
           .trouble = ServiceIsNotUp,
           .name_pods = OfRayService,
           .rolls_out = true}};
}

}  // namespace runlens
