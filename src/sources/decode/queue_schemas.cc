#include "model/queue.h"
#include "schema/common_fields.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

// Quotas and usage have one shape: flavors, each with resources. An amount is read last, since its unit
// depends on a name that can follow it.
struct ResourceDraft {
  Text name;
  QuantityText amount;
  QuantityText borrowing_limit;
  QuantityText lending_limit;
};

struct FlavorDraft {
  Text name;
  std::vector<ResourceDraft> resources;
};

struct GroupDraft {
  std::vector<Text> covered;
  std::vector<FlavorDraft> flavors;
};

struct StateDraft : QueueState {
  std::vector<FlavorDraft> reserved_flavors;
  std::vector<FlavorDraft> used_flavors;
};

struct ClusterQueueDraft : ClusterQueue {
  StateDraft status;
  std::vector<GroupDraft> groups;
};

struct LocalQueueDraft : LocalQueue {
  StateDraft status;
};

struct CohortDraft : Cohort {
  std::vector<GroupDraft> groups;
};

Table<FlavorDraft> FlavorFields() {
  const auto resource = Fields<ResourceDraft>(Read<&ResourceDraft::name>("name"),            //
                                              Read<&ResourceDraft::amount>("nominalQuota"),  //
                                              Read<&ResourceDraft::amount>("total"),         //
                                              Read<&ResourceDraft::borrowing_limit>("borrowingLimit"),
                                              Read<&ResourceDraft::lending_limit>("lendingLimit"));
  return Fields<FlavorDraft>(Read<&FlavorDraft::name>("name"), Nest<&FlavorDraft::resources>("resources", resource));
}

Table<GroupDraft> GroupFields() {
  return Fields<GroupDraft>(Read<&GroupDraft::covered>("coveredResources"),
                            Nest<&GroupDraft::flavors>("flavors", FlavorFields()));
}

template <typename Queue>
Table<Queue> StatusFields() {
  return Fields<Queue>(Conditions(),  //
                       Read<&Queue::status, &QueueState::pending>("pendingWorkloads"),
                       Read<&Queue::status, &QueueState::reserving>("reservingWorkloads"),
                       Read<&Queue::status, &QueueState::admitted>("admittedWorkloads"),
                       Nest<&Queue::status, &StateDraft::reserved_flavors>("flavorsReservation", FlavorFields()),
                       Nest<&Queue::status, &StateDraft::used_flavors>("flavorsUsage", FlavorFields()),
                       Nest<&Queue::status, &StateDraft::used_flavors>("flavorUsage", FlavorFields()));  // v1beta1
}

std::optional<Amount> AmountOf(const ResourceDraft& resource, const QuantityText& quantity, Reading& reading) {
  if (quantity.text.empty()) return std::nullopt;
  return ReadAmount(resource.name, quantity.text, reading);
}

std::vector<ResourceGroup> FinishGroups(const std::vector<GroupDraft>& drafts, Reading& reading) {
  std::vector<ResourceGroup> groups;
  for (const GroupDraft& draft : drafts) {
    ResourceGroup& group = groups.emplace_back(ResourceGroup{.covered = draft.covered});
    for (const FlavorDraft& flavor : draft.flavors) {
      FlavorQuota& quota = group.flavors.emplace_back(FlavorQuota{.flavor = flavor.name});
      for (const ResourceDraft& resource : flavor.resources) {
        quota.resources.push_back({.resource = resource.name,
                                   .nominal = AmountOf(resource, resource.amount, reading).value_or(0),
                                   .borrowing_limit = AmountOf(resource, resource.borrowing_limit, reading),
                                   .lending_limit = AmountOf(resource, resource.lending_limit, reading)});
      }
    }
  }
  return groups;
}

std::vector<FlavorUsage> FinishUsage(const std::vector<FlavorDraft>& flavors, Reading& reading) {
  std::vector<FlavorUsage> usages;
  for (const FlavorDraft& flavor : flavors) {
    FlavorUsage& usage = usages.emplace_back(FlavorUsage{.flavor = flavor.name});
    for (const ResourceDraft& resource : flavor.resources) {
      usage.total[resource.name] = AmountOf(resource, resource.amount, reading).value_or(0);
    }
  }
  return usages;
}

const QueueState& FinishState(StateDraft& draft, Reading& reading) {
  draft.reservation = FinishUsage(draft.reserved_flavors, reading);
  draft.usage = FinishUsage(draft.used_flavors, reading);
  return draft;
}

bool FinishClusterQueue(ClusterQueueDraft& queue, Reading& reading) {
  queue.state = FinishState(queue.status, reading);
  queue.resource_groups = FinishGroups(queue.groups, reading);
  return true;
}

bool FinishLocalQueue(LocalQueueDraft& queue, Reading& reading) {
  queue.state = FinishState(queue.status, reading);
  return true;
}

bool FinishCohort(CohortDraft& cohort, Reading& reading) {
  cohort.resource_groups = FinishGroups(cohort.groups, reading);
  return true;
}

}  // namespace

ObjectSchema ClusterQueueSchema() {
  using Queue = ClusterQueueDraft;
  const auto checks = Fields<Queue>(Nest<&Queue::admission_checks>("admissionChecks", NameFields()));
  const auto spec = Fields<Queue>(
      Read<&Queue::cohort>("cohortName"),
      Read<&Queue::cohort>("cohort"),  // v1beta1
      Nest<&Queue::groups>("resourceGroups", GroupFields()), Read<&Queue::strategy>("queueingStrategy"),
      Read<&Queue::status, &QueueState::stop_policy>("stopPolicy"),
      Nest<&Queue::namespace_selector>("namespaceSelector", SelectorFields()), Nest("admissionChecksStrategy", checks),
      Read<&Queue::admission_checks>("admissionChecks"));  // v1beta1
  return SchemaOf<ClusterQueue, FinishClusterQueue>(
      Fields<Queue>(Metadata(), Nest("spec", spec), Nest("status", StatusFields<Queue>())));
}

ObjectSchema LocalQueueSchema() {
  using Queue = LocalQueueDraft;
  const auto spec = Fields<Queue>(Read<&Queue::cluster_queue>("clusterQueue"),
                                  Read<&Queue::status, &QueueState::stop_policy>("stopPolicy"));
  return SchemaOf<LocalQueue, FinishLocalQueue>(
      Fields<Queue>(Metadata(), Nest("spec", spec), Nest("status", StatusFields<Queue>())));
}

ObjectSchema CohortSchema() {
  const auto spec = Fields<CohortDraft>(Read<&Cohort::parent>("parentName"),
                                        Read<&Cohort::parent>("parent"),  // v1alpha1
                                        Nest<&CohortDraft::groups>("resourceGroups", GroupFields()));
  return SchemaOf<Cohort, FinishCohort>(Fields<CohortDraft>(Metadata(), Nest("spec", spec)));
}

ObjectSchema ResourceFlavorSchema() {
  const auto spec = Fields<ResourceFlavor>(Read<&ResourceFlavor::node_labels>("nodeLabels"),
                                           Nest<&ResourceFlavor::node_taints>("nodeTaints", TaintFields()),
                                           Nest<&ResourceFlavor::tolerations>("tolerations", TolerationFields()),
                                           Read<&ResourceFlavor::topology>("topologyName"));
  return SchemaOf<ResourceFlavor>(Fields<ResourceFlavor>(Metadata(), Nest("spec", spec)));
}

ObjectSchema AdmissionCheckSchema() {
  const auto spec = Fields<AdmissionCheck>(Read<&AdmissionCheck::controller>("controllerName"));
  return SchemaOf<AdmissionCheck>(
      Fields<AdmissionCheck>(Metadata(), Nest("spec", spec), Nest("status", Fields<Object>(Conditions()))));
}

ObjectSchema TopologySchema() {
  const auto spec = Fields<Topology>(Nest<&Topology::levels>("levels", Fields<Text>(Read("nodeLabel"))));
  return SchemaOf<Topology>(Fields<Topology>(Metadata(), Nest("spec", spec)));
}

}  // namespace runlens
