#include <algorithm>
#include <utility>

#include "schema/owner_draft.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

using OwnerTable = Table<OwnerDraft>;

OwnerTable ControlFields() {
  return Fields<OwnerDraft>(Read<&Owner::suspended>("suspend"),                       //
                            Read<&Owner::managed_by>("managedBy"),                    //
                            Read<&Owner::deadline_seconds>("activeDeadlineSeconds"),  //
                            Read<&Owner::backoff_limit>("backoffLimit"));
}

auto RoleTemplate() { return Nest<&RoleDraft::pod>("template", PodTemplateFields()); }

Table<RoleCounts> CountFields() {
  return Fields<RoleCounts>(Read<&RoleCounts::name>("name"),            //
                            Read<&RoleCounts::active>("active"),        //
                            Read<&RoleCounts::ready>("ready"),          //
                            Read<&RoleCounts::succeeded>("succeeded"),  //
                            Read<&RoleCounts::failed>("failed"));
}

// A JobSet and a TrainJob count their Jobs, each of which stands for its pods; a failed one, for at least one.
bool FinishCountedRoles(OwnerDraft& owner, Reading& reading) {
  const auto add = [](std::int32_t& total, std::int32_t more) { total = ToInt32(std::int64_t{total} + more); };
  for (const RoleCounts& counts : owner.counts) {
    const auto role = std::ranges::find(owner.roles, counts.name, &RoleDraft::name);
    const std::int32_t pods = role == owner.roles.end() ? 1 : role->pods_per_replica();
    add(owner.active, Times(counts.active, pods));
    add(owner.ready, Times(counts.ready, pods));
    add(owner.succeeded, Times(counts.succeeded, pods));
    add(owner.failed, counts.failed);
  }
  return FinishRoles(owner, reading);
}

OwnerTable JobSetSpecFields() {
  const auto job_spec = Fields<RoleDraft>(Read<&RoleDraft::width>("parallelism"),        //
                                          Read<&RoleDraft::completions>("completions"),  //
                                          RoleTemplate());
  const auto job = Fields<RoleDraft>(Read<&RoleDraft::name>("name"),          //
                                     Read<&RoleDraft::replicas>("replicas"),  //
                                     Nest("template", Fields<RoleDraft>(Nest("spec", job_spec))));
  return Fields<OwnerDraft>(Nest<&OwnerDraft::roles>("replicatedJobs", job));
}

// What a TrainJob does not say is in its runtime, and shows in its JobSet.
bool FinishTrainJob(OwnerDraft& job, Reading& reading) {
  RoleDraft& nodes = job.main;
  Container trainer = std::exchange(nodes.pod.spec.pod_level, {});
  if (nodes.replicas || !trainer.requests.empty() || !trainer.limits.empty()) {
    nodes.name = trainer.name = "node";
    nodes.width = std::exchange(nodes.replicas, std::nullopt).value_or(1);
    nodes.pod.spec.containers.push_back(std::move(trainer));
    job.roles.push_back(nodes);
  }
  if (!job.counts.empty()) {
    ChildTemplate& set = job.children.emplace_back() = {.group = "jobset.x-k8s.io", .type = "JobSet", .name = job.name};
    for (const RoleCounts& counts : job.counts) set.roles.push_back(counts.name);
  }
  return FinishCountedRoles(job, reading);
}

OwnerTable KubeflowSpecFields() {
  const auto role = Fields<RoleDraft>(Read<&RoleDraft::replicas>("replicas"), RoleTemplate());
  const auto open = [](OwnerDraft& job, const FieldValue& value, Reading&) -> RoleDraft& {
    return job.roles.emplace_back(RoleDraft{.name = value.key});
  };
  const auto roles = [&](std::string_view name) { return Enter(name, 0, role, open).Map(); };
  return Fields<OwnerDraft>(roles("pytorchReplicaSpecs"), roles("tfReplicaSpecs"), roles("xgbReplicaSpecs"),
                            roles("paddleReplicaSpecs"), roles("jaxReplicaSpecs"), roles("mpiReplicaSpecs"),
                            Nest("elasticPolicy", Fields<OwnerDraft>(Read<&OwnerDraft::min_workers>("minReplicas"))),
                            Nest("runPolicy", ControlFields()));
}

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
  return Fields<OwnerDraft>(Enter("headGroupSpec", 0, Fields<RoleDraft>(RoleTemplate()), open_head),
                            Nest<&OwnerDraft::roles>("workerGroupSpecs", group),
                            Read<&OwnerDraft::autoscales>("enableInTreeAutoscaling"));
}

OwnerTable RayJobSpecFields() { return Fields<OwnerDraft>(Nest("rayClusterSpec", RayClusterSpecFields())); }

bool FinishRayCluster(OwnerDraft& cluster, Reading& reading) {
  if (cluster.TrueCondition("HeadPodReady") != nullptr) cluster.ready = ToInt32(std::int64_t{cluster.ready} + 1);
  return FinishRoles(cluster, reading);
}

OwnerTable LeaderWorkerSpecFields() {
  const auto open_leader = [](OwnerDraft& set, const FieldValue&, Reading&) -> PodTemplateDraft& {
    return set.roles.emplace_back(RoleDraft{.name = "leader"}).pod;
  };
  const auto group =
      Fields<OwnerDraft>(Read<&OwnerDraft::main, &RoleDraft::width>("size"),
                         Enter("leaderTemplate", 0, PodTemplateFields(), open_leader), MainTemplate("workerTemplate"));
  return Fields<OwnerDraft>(MainReplicas(), Nest("leaderWorkerTemplate", group));
}

// Its own counters are of groups.
bool FinishLeaderWorkerSet(OwnerDraft& set, Reading& reading) {
  for (std::int32_t* count : {&set.active, &set.ready, &set.updated}) *count = Times(*count, set.main.width);
  set.available = set.ready;
  if (!set.roles.empty()) {
    set.roles.front().replicas = set.main.replicas;
    set.main.name = "worker";
    set.main.width = std::max(set.main.width, 1) - 1;
  }
  return FinishRoles(set, reading) && FinishMain(set, reading);
}

// An object that an AppWrapper wraps, of any kind whose pods are described here.
struct Component {
  Text api_version;
  Text api_kind;
  Text name;
  Text generate_name;
  OwnerDraft wrapped;
  std::vector<std::optional<std::int32_t>> declared_counts;
};

struct AppWrapperDraft : Owner {
  std::vector<Component> components;
};

Table<Component> ComponentFields() {
  const auto open_container = [](OwnerDraft& pod, const FieldValue&, Reading&) -> Container& {
    return pod.main.pod.spec.containers.emplace_back();
  };
  const auto container = Fields<Container>(Read<&Container::name>("name"),    //
                                           Read<&Container::image>("image"),  //
                                           Nest("resources", ResourceFields()));
  const auto any_spec = Fields<OwnerDraft>(Enter("containers", 0, container, open_container).List()) + JobSpecFields() +
                        JobSetSpecFields() + KubeflowSpecFields() + RayClusterSpecFields() + RayJobSpecFields() +
                        LeaderWorkerSpecFields();
  const auto names = Fields<Component>(Read<&Component::name>("name"), Read<&Component::generate_name>("generateName"));
  const auto wrapped =
      Fields<Component>(Read<&Component::api_version>("apiVersion"), Read<&Component::api_kind>("kind"),
                        Nest("metadata", names), Nest<&Component::wrapped>("spec", any_spec));
  const auto open_count = [](Component& component, const FieldValue&, Reading&) -> Component& {
    component.declared_counts.emplace_back();
    return component;
  };
  const auto count = Fields<Component>(
      Call("replicas", 0, Field::Shape::kInteger, [](Component& component, const FieldValue& value, Reading&) {
        component.declared_counts.back() = Times(ToInt32(value.number), 1);
      }));
  return Fields<Component>(Nest("template", wrapped), Enter("podSets", 0, count, open_count).List());
}

bool FinishAppWrapper(AppWrapperDraft& wrapper, Reading& reading) {
  for (Component& component : wrapper.components) {
    OwnerDraft& wrapped = component.wrapped;
    if (component.api_kind == "LeaderWorkerSet") {
      FinishLeaderWorkerSet(wrapped, reading);
    } else {
      (wrapped.main.pod.spec.containers.empty() ? FinishRoles : FinishMain)(wrapped, reading);
    }
    // Only with one pod set is it certain which one a declared count belongs to.
    if (wrapped.pod_sets.size() == 1 && component.declared_counts.size() == 1) {
      wrapped.pod_sets[0].count = component.declared_counts[0].value_or(wrapped.pod_sets[0].count);
    }
    ChildTemplate& child = wrapper.children.emplace_back() = {.group = GroupOfApiVersion(component.api_version),
                                                              .type = component.api_kind,
                                                              .name = component.name,
                                                              .generate_name = component.generate_name,
                                                              .is_indexed = wrapped.completion_mode == "Indexed"};
    for (PodSet& set : wrapped.pod_sets) {
      child.roles.push_back(set.name);
      set.name = fmt::format("{}-{}", wrapper.name, wrapper.pod_sets.size());  // As Kueue names them.
      wrapper.pod_sets.push_back(std::move(set));
    }
  }
  return true;
}

}  // namespace

ObjectSchema JobSetSchema() {
  const auto status = Fields<OwnerDraft>(Conditions(),                          //
                                         Read<&Owner::phase>("terminalState"),  //
                                         Nest<&OwnerDraft::counts>("replicatedJobsStatus", CountFields()));
  return OwnerSchema<FinishCountedRoles>(JobSetSpecFields() + ControlFields(), status);
}

ObjectSchema TrainJobSchema() {
  const auto trainer = Fields<RoleDraft>(
      Read<&RoleDraft::replicas>("numNodes"),
      Read<&RoleDraft::pod, &PodTemplateDraft::spec, &PodSpecDraft::pod_level, &Container::image>("image"),
      Nest<&RoleDraft::pod, &PodTemplateDraft::spec, &PodSpecDraft::pod_level>("resourcesPerNode", ResourceFields()));
  const auto status = Fields<OwnerDraft>(Conditions(), Nest<&OwnerDraft::counts>("jobsStatus", CountFields()));
  return OwnerSchema<FinishTrainJob>(Fields<OwnerDraft>(Nest<&OwnerDraft::main>("trainer", trainer)) + ControlFields(),
                                     status);
}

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

ObjectSchema LeaderWorkerSetSchema() {
  const auto status = Fields<OwnerDraft>(Conditions(),                              //
                                         Read<&Owner::active>("replicas"),          //
                                         Read<&Owner::ready>("readyReplicas"),      //
                                         Read<&Owner::updated>("updatedReplicas"),  //
                                         Read<&Owner::observed_generation>("observedGeneration"));
  return OwnerSchema<FinishLeaderWorkerSet>(LeaderWorkerSpecFields(), status);
}

ObjectSchema AppWrapperSchema() {
  const auto spec = Fields<AppWrapperDraft>(Nest<&AppWrapperDraft::components>("components", ComponentFields()),
                                            Read<&Owner::suspended>("suspend"),  //
                                            Read<&Owner::managed_by>("managedBy"));
  const auto status = Fields<Owner>(Conditions(), Read<&Owner::phase>("phase"));
  return SchemaOf<Owner, FinishAppWrapper>(
      Fields<AppWrapperDraft>(Metadata(), Nest("spec", spec), Nest("status", status)));
}

ObjectSchema WorkflowSchema() {
  const auto status = Fields<OwnerDraft>(Conditions(),                           //
                                         Read<&Owner::phase>("phase"),           //
                                         Read<&Owner::message>("message"),       //
                                         Read<&Owner::started_at>("startedAt"),  //
                                         Read<&Owner::completed_at>("finishedAt"));
  return OwnerSchema<FinishRoles>(ControlFields(), status);
}

}  // namespace runlens
