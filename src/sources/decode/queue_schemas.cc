#include <algorithm>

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

// Quota that is handed out dynamically takes the place of all that the spec declares, even if it is none.
struct QuotasDraft {
  std::vector<GroupDraft> declared;
  std::optional<std::vector<GroupDraft>> effective;
};

struct StateDraft : QueueState {
  std::vector<FlavorDraft> reserved_flavors;
  std::vector<FlavorDraft> used_flavors;
};

struct ClusterQueueDraft : ClusterQueue {
  StateDraft status;
  QuotasDraft quotas;
  std::vector<Text> check_names;
};

struct LocalQueueDraft : LocalQueue {
  StateDraft status;
};

struct CohortDraft : Cohort {
  QuotasDraft quotas;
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

template <typename Holder>
Table<Holder> EffectiveQuotaFields() {
  const auto groups = Fields<std::vector<GroupDraft>>(Nest("resourceGroups", GroupFields()));
  return Fields<Holder>(Nest<&Holder::quotas, &QuotasDraft::effective>("effectiveQuotas", groups));
}

double ReadNumber(std::string_view field, std::string_view quantity, Reading& reading) {
  const std::optional<double> number = ParseQuantity(quantity);
  if (!number) reading.Complain(field, "is not a quantity");
  return std::max(number.value_or(0), 0.0);
}

Table<double> WeightFields() {
  return Fields<double>(
      Call("weight", 0, Field::Shape::kQuantity, [](double& weight, const FieldValue& value, Reading& reading) {
        weight = ReadNumber("weight", value.text, reading);
      }));
}

Table<PreemptionPolicy> PreemptionFields() {
  using Policy = PreemptionPolicy;
  const auto borrowing = Fields<Policy>(Read<&Policy::borrow_within_cohort>("policy"),
                                        Read<&Policy::max_priority_threshold>("maxPriorityThreshold"));
  return Fields<Policy>(Read<&Policy::within_queue>("withinClusterQueue"),
                        Read<&Policy::reclaim_within_cohort>("reclaimWithinCohort"),
                        Nest("borrowWithinCohort", borrowing));
}

Table<FlavorFungibility> FungibilityFields() {
  return Fields<FlavorFungibility>(Read<&FlavorFungibility::when_can_borrow>("whenCanBorrow"),
                                   Read<&FlavorFungibility::when_can_preempt>("whenCanPreempt"),
                                   Read<&FlavorFungibility::preference>("preference"));
}

Table<LocalQueue> ConsumptionFields() {
  const auto store = [](LocalQueue& queue, const FieldValue& value, Reading& reading) {
    queue.consumed[reading.texts.Intern(value.key)] = ReadNumber(value.key, value.text, reading);
  };
  return Fields<LocalQueue>(Call("consumedResources", 0, Field::Shape::kQuantity, store).Map(),
                            Read<&LocalQueue::consumed_at>("lastUpdate"));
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

std::vector<ResourceGroup> FinishGroups(const QuotasDraft& quotas, Reading& reading) {
  std::vector<ResourceGroup> groups;
  for (const GroupDraft& draft : quotas.effective ? *quotas.effective : quotas.declared) {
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
  queue.resource_groups = FinishGroups(queue.quotas, reading);
  for (const Text& name : queue.check_names) queue.admission_checks.push_back({.name = name});
  return true;
}

bool FinishLocalQueue(LocalQueueDraft& queue, Reading& reading) {
  queue.state = FinishState(queue.status, reading);
  return true;
}

bool FinishCohort(CohortDraft& cohort, Reading& reading) {
  cohort.resource_groups = FinishGroups(cohort.quotas, reading);
  return true;
}

}  // namespace

ObjectSchema ClusterQueueSchema() {
  using Queue = ClusterQueueDraft;
  const auto rule = Fields<CheckRule>(Read<&CheckRule::name>("name"), Read<&CheckRule::flavors>("onFlavors"));
  const auto checks = Fields<Queue>(Nest<&Queue::admission_checks>("admissionChecks", rule));
  const auto spec = Fields<Queue>(
      Read<&Queue::cohort>("cohortName"),
      Read<&Queue::cohort>("cohort"),  // v1beta1
      Nest<&Queue::quotas, &QuotasDraft::declared>("resourceGroups", GroupFields()),
      Read<&Queue::strategy>("queueingStrategy"), Read<&Queue::status, &QueueState::stop_policy>("stopPolicy"),
      Nest<&Queue::namespace_selector>("namespaceSelector", SelectorFields()), Nest("admissionChecksStrategy", checks),
      Nest<&Queue::preemption>("preemption", PreemptionFields()),
      Nest<&Queue::fungibility>("flavorFungibility", FungibilityFields()),
      Nest<&Queue::fair_weight>("fairSharing", WeightFields()),
      Nest("admissionScope", Fields<Queue>(Read<&Queue::admission_mode>("admissionMode"))),
      Read<&Queue::check_names>("admissionChecks"));  // v1beta1
  const auto status = StatusFields<Queue>() + EffectiveQuotaFields<Queue>() +
                      Fields<Queue>(Present<&Queue::reports_fair_share>("fairSharing", 0));
  return SchemaOf<ClusterQueue, FinishClusterQueue>(
      Fields<Queue>(Metadata(), Nest("spec", spec), Nest("status", status)));
}

ObjectSchema LocalQueueSchema() {
  using Queue = LocalQueueDraft;
  const auto spec = Fields<Queue>(Read<&Queue::cluster_queue>("clusterQueue"),
                                  Read<&Queue::status, &QueueState::stop_policy>("stopPolicy"),
                                  Nest<&Queue::fair_weight>("fairSharing", WeightFields()));
  const auto fair_sharing = Fields<LocalQueue>(Nest("admissionFairSharingStatus", ConsumptionFields()));
  const auto status = StatusFields<Queue>() + Fields<Queue>(Nest("fairSharing", fair_sharing));
  return SchemaOf<LocalQueue, FinishLocalQueue>(Fields<Queue>(Metadata(), Nest("spec", spec), Nest("status", status)));
}

ObjectSchema CohortSchema() {
  const auto spec =
      Fields<CohortDraft>(Read<&Cohort::parent>("parentName"),
                          Read<&Cohort::parent>("parent"),  // v1alpha1
                          Nest<&Cohort::fair_weight>("fairSharing", WeightFields()),
                          Nest<&CohortDraft::quotas, &QuotasDraft::declared>("resourceGroups", GroupFields()));
  return SchemaOf<Cohort, FinishCohort>(
      Fields<CohortDraft>(Metadata(), Nest("spec", spec), Nest("status", EffectiveQuotaFields<CohortDraft>())));
}

ObjectSchema ResourceFlavorSchema() {
  const auto spec = Fields<ResourceFlavor>(Read<&ResourceFlavor::node_labels>("nodeLabels"),
                                           Nest<&ResourceFlavor::node_taints>("nodeTaints", TaintFields()),
                                           Nest<&ResourceFlavor::tolerations>("tolerations", TolerationFields()),
                                           Read<&ResourceFlavor::topology>("topologyName"));
  return SchemaOf<ResourceFlavor>(Fields<ResourceFlavor>(Metadata(), Nest("spec", spec)));
}

ObjectSchema AdmissionCheckSchema() {
  const auto spec = Fields<AdmissionCheck>(Read<&AdmissionCheck::controller>("controllerName"),
                                           Nest<&AdmissionCheck::parameters>("parameters", NameFields()));
  return SchemaOf<AdmissionCheck>(
      Fields<AdmissionCheck>(Metadata(), Nest("spec", spec), Nest("status", Fields<Object>(Conditions()))));
}

ObjectSchema MultiKueueConfigSchema() {
  const auto spec = Fields<MultiKueueConfig>(Read<&MultiKueueConfig::workers>("clusters"));
  return SchemaOf<MultiKueueConfig>(Fields<MultiKueueConfig>(Metadata(), Nest("spec", spec)));
}

ObjectSchema MultiKueueClusterSchema() {
  return SchemaOf<MultiKueueCluster>(
      Fields<MultiKueueCluster>(Metadata(), Nest("status", Fields<Object>(Conditions()))));
}

ObjectSchema TopologySchema() {
  const auto spec = Fields<Topology>(Nest<&Topology::levels>("levels", Fields<Text>(Read("nodeLabel"))));
  return SchemaOf<Topology>(Fields<Topology>(Metadata(), Nest("spec", spec)));
}

}  // namespace runlens
