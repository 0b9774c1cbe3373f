#include "sources/decode/resource_types.h"

#include <forward_list>

#include "kinds/run_kind.h"
#include "kinds/training_runtime.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

enum class Scope : bool { kCluster, kNamespace };

class Catalog {
 public:
  Catalog() {
    AddBuiltIn();
    AddKueue();
    AddGangSchedulers();
    AddRunKinds(false);
    AddPodPolicies();
    Add({"openrl.io", {"v1alpha1"}}, "Workload", "workloads", OpenRlWorkloadSchema());
  }

  std::vector<ResourceType> types;

 private:
  struct Group {
    std::string_view name;
    std::vector<std::string_view> versions;
    bool always_served = false;
    bool has_protobuf = false;
  };

  void Add(const Group& group, std::string_view api_kind, std::string_view plural, const ObjectSchema& schema,
           Kind kind = Kind::kOwner, Scope scope = Scope::kNamespace) {
    types.push_back({.group = group.name,
                     .versions = group.versions,
                     .api_kind = api_kind,
                     .plural = plural,
                     .kind = kind,
                     .namespaced = scope == Scope::kNamespace,
                     .always_served = group.always_served,
                     .has_protobuf = group.has_protobuf,
                     .field_selector = kind == Kind::kEvent ? "type=Warning" : "",
                     .schema = &schemas_.emplace_front(schema)});
  }

  void AddBuiltIn() {
    const Group core{"", {"v1"}, true, true};
    Add(core, "Pod", "pods", PodSchema(), Kind::kPod);
    Add(core, "Node", "nodes", NodeSchema(), Kind::kNode, Scope::kCluster);
    Add(core, "Event", "events", EventSchema(), Kind::kEvent);
    Add(core, "Namespace", "namespaces", NamespaceSchema(), Kind::kNamespace, Scope::kCluster);
    Add(core, "PersistentVolumeClaim", "persistentvolumeclaims", VolumeClaimSchema(), Kind::kVolumeClaim);
    AddRunKinds(true);
    Add({"policy", {"v1"}, true, true}, "PodDisruptionBudget", "poddisruptionbudgets", DisruptionBudgetSchema(),
        Kind::kDisruptionBudget);
    Add({"scheduling.k8s.io", {"v1"}, true, true}, "PriorityClass", "priorityclasses", PriorityClassSchema(),
        Kind::kPriorityClass, Scope::kCluster);
    const Group devices{"resource.k8s.io", {"v1", "v1beta2", "v1beta1"}, false, true};
    Add(devices, "ResourceSlice", "resourceslices", DeviceSliceSchema(), Kind::kDeviceSlice, Scope::kCluster);
    Add(devices, "ResourceClaim", "resourceclaims", DeviceClaimSchema(), Kind::kDeviceClaim);
    Add({devices.name, {"v1", "v1beta2", "v1alpha3"}, false, true}, "DeviceTaintRule", "devicetaintrules",
        DeviceTaintRuleSchema(), Kind::kDeviceSlice, Scope::kCluster);
  }

  void AddKueue() {
    const Group kueue{"kueue.x-k8s.io", {"v1beta2", "v1beta1"}};
    Add(kueue, "Workload", "workloads", WorkloadSchema(), Kind::kWorkload);
    Add(kueue, "ClusterQueue", "clusterqueues", ClusterQueueSchema(), Kind::kClusterQueue, Scope::kCluster);
    Add(kueue, "LocalQueue", "localqueues", LocalQueueSchema(), Kind::kLocalQueue);
    Add(kueue, "ResourceFlavor", "resourceflavors", ResourceFlavorSchema(), Kind::kResourceFlavor, Scope::kCluster);
    Add(kueue, "AdmissionCheck", "admissionchecks", AdmissionCheckSchema(), Kind::kAdmissionCheck, Scope::kCluster);
    Add(kueue, "WorkloadPriorityClass", "workloadpriorityclasses", WorkloadPriorityClassSchema(),
        Kind::kWorkloadPriorityClass, Scope::kCluster);
    const Group once_alpha{kueue.name, {"v1beta2", "v1beta1", "v1alpha1"}};
    Add(once_alpha, "Cohort", "cohorts", CohortSchema(), Kind::kCohort, Scope::kCluster);
    Add(once_alpha, "Topology", "topologies", TopologySchema(), Kind::kTopology, Scope::kCluster);
    Add(kueue, "MultiKueueConfig", "multikueueconfigs", MultiKueueConfigSchema(), Kind::kMultiKueueConfig,
        Scope::kCluster);
    Add(kueue, "MultiKueueCluster", "multikueueclusters", MultiKueueClusterSchema(), Kind::kMultiKueueCluster,
        Scope::kCluster);
    // Anyone could make a ConfigMap of that name in a namespace of their own.
    static const std::string kOnlyKueues = fmt::format("metadata.name={}", kKueueConfigName);
    Add({"", {"v1"}, true}, "ConfigMap", "configmaps", KueueConfigSchema(), Kind::kKueueConfig, Scope::kCluster);
    types.back().field_selector = kOnlyKueues;
    types.back().fixed_ns = "kueue-system";
  }

  void AddGangSchedulers() {
    const Group volcano{"scheduling.volcano.sh", {"v1beta1"}};
    Add(volcano, "PodGroup", "podgroups", VolcanoGangSchema(), Kind::kGang);
    Add(volcano, "Queue", "queues", VolcanoQueueSchema(), Kind::kGangQueue, Scope::kCluster);
    Add({"scheduling.run.ai", {"v2alpha2"}}, "PodGroup", "podgroups", KaiGangSchema(), Kind::kGang);
    Add({"scheduling.run.ai", {"v2"}}, "Queue", "queues", KaiQueueSchema(), Kind::kGangQueue, Scope::kCluster);
    Add({"scheduling.x-k8s.io", {"v1alpha1"}}, "PodGroup", "podgroups", OtherGangSchema(), Kind::kGang);
    Add({"scheduling.k8s.io", {"v1beta1", "v1alpha2"}}, "PodGroup", "podgroups", OtherGangSchema(), Kind::kGang);
  }

  void AddPodPolicies() {
    const Group core{"", {"v1"}, true};
    Add(core, "LimitRange", "limitranges", LimitRangeSchema(), Kind::kLimitRange);
    Add(core, "ResourceQuota", "resourcequotas", NamespaceQuotaSchema(), Kind::kResourceQuota);
    Add({"node.k8s.io", {"v1"}, true}, "RuntimeClass", "runtimeclasses", RuntimeClassSchema(), Kind::kRuntimeClass,
        Scope::kCluster);
    const Group trainer{"trainer.kubeflow.org", {"v1alpha1"}};
    Add(trainer, "TrainingRuntime", "trainingruntimes", TrainingRuntimeSchema(), Kind::kTrainingRuntime);
    Add(trainer, "ClusterTrainingRuntime", "clustertrainingruntimes", TrainingRuntimeSchema(), Kind::kTrainingRuntime,
        Scope::kCluster);
  }

  void AddRunKinds(bool built_in) {
    for (const RunKind& kind : AllRunKinds()) {
      if (kind.schema != nullptr && kind.is_built_in == built_in)
        Add({kind.group, kind.versions, built_in, built_in}, kind.name, kind.plural, kind.schema());
    }
  }

  std::forward_list<ObjectSchema> schemas_;
};

}  // namespace

std::string ResourceType::Name() const {
  return group.empty() ? std::string(plural) : fmt::format("{}.{}", plural, group);
}

std::span<const ResourceType> ResourceTypes() {
  static const auto* const kCatalog = new Catalog();
  return kCatalog->types;
}

const ResourceType* FindResourceType(std::string_view group, std::string_view api_kind) {
  if (group == "events.k8s.io" && api_kind == "Event") group = "";  // Another view of the same objects.
  for (const ResourceType& type : ResourceTypes()) {
    if (type.api_kind == api_kind && type.group == group) return &type;
  }
  return nullptr;
}

}  // namespace runlens
