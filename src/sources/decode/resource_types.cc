#include "sources/decode/resource_types.h"

#include <forward_list>

#include "sources/decode/schemas.h"

namespace runlens {
namespace {

enum class Scope : bool { kCluster, kNamespace };

class Catalog {
 public:
  Catalog() {
    AddBuiltIn();
    AddKueue();
    AddOperators();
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
    Add({"batch", {"v1"}, true, true}, "Job", "jobs", JobSchema());
    const Group apps{"apps", {"v1"}, true, true};
    Add(apps, "Deployment", "deployments", DeploymentSchema());
    Add(apps, "ReplicaSet", "replicasets", ReplicaSetSchema());
    Add(apps, "StatefulSet", "statefulsets", StatefulSetSchema());
    Add(apps, "DaemonSet", "daemonsets", DaemonSetSchema());
    Add({"policy", {"v1"}, true, true}, "PodDisruptionBudget", "poddisruptionbudgets", DisruptionBudgetSchema(),
        Kind::kDisruptionBudget);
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
    const Group once_alpha{kueue.name, {"v1beta2", "v1beta1", "v1alpha1"}};
    Add(once_alpha, "Cohort", "cohorts", CohortSchema(), Kind::kCohort, Scope::kCluster);
    Add(once_alpha, "Topology", "topologies", TopologySchema(), Kind::kTopology, Scope::kCluster);
  }

  void AddOperators() {
    Add({"jobset.x-k8s.io", {"v1alpha2"}}, "JobSet", "jobsets", JobSetSchema());
    Add({"trainer.kubeflow.org", {"v1alpha1"}}, "TrainJob", "trainjobs", TrainJobSchema());
    const Group kubeflow{"kubeflow.org", {"v1"}};
    const ObjectSchema training = KubeflowJobSchema();
    Add(kubeflow, "PyTorchJob", "pytorchjobs", training);
    Add(kubeflow, "TFJob", "tfjobs", training);
    Add(kubeflow, "XGBoostJob", "xgboostjobs", training);
    Add(kubeflow, "PaddleJob", "paddlejobs", training);
    Add(kubeflow, "JAXJob", "jaxjobs", training);
    Add({kubeflow.name, {"v2beta1", "v1"}}, "MPIJob", "mpijobs", training);
    const Group ray{"ray.io", {"v1", "v1alpha1"}};
    Add(ray, "RayJob", "rayjobs", RayJobSchema());
    Add(ray, "RayCluster", "rayclusters", RayClusterSchema());
    Add({"leaderworkerset.x-k8s.io", {"v1"}}, "LeaderWorkerSet", "leaderworkersets", LeaderWorkerSetSchema());
    Add({"workload.codeflare.dev", {"v1beta2"}}, "AppWrapper", "appwrappers", AppWrapperSchema());
    Add({"argoproj.io", {"v1alpha1"}}, "Workflow", "workflows", WorkflowSchema());
    Add({"openrl.io", {"v1alpha1"}}, "Workload", "workloads", OpenRlWorkloadSchema());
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
