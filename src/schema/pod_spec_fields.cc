#include "schema/pod_spec_fields.h"

#include <algorithm>

#include "model/run_manifest.h"
#include "schema/common_fields.h"

namespace runlens {
namespace {

using Role = Container::Role;
using Spec = PodSpecDraft;

void SetRestartPolicy(Container& container, std::string_view policy) {
  if (policy == "Always") container.restart = Container::Restart::kAlways;
  if (policy == "OnFailure") container.restart = Container::Restart::kOnFailure;
  if (policy == "Never") container.restart = Container::Restart::kNever;
  if (container.role == Role::kInit && policy == "Always") container.role = Role::kSidecar;
}

Table<RestartRule> RestartRuleFields() {
  const auto add = [](RestartRule& rule, const FieldValue& value, Reading&) {
    rule.exit_codes.push_back(ToInt32(value.number));
  };
  const auto codes =
      Fields<RestartRule>(Read<&RestartRule::op>("operator", 1), Call("values", 2, Field::Shape::kInteger, add).List());
  return Fields<RestartRule>(Nest("exitCodes", 2, codes));
}

Table<Container> ContainerFields() {
  const auto port = Fields<Container>(Call(
      "hostPort", 2, Field::Shape::kInteger,
      [](Container& container, const FieldValue& value, Reading&) { container.has_host_port |= value.number != 0; }));
  return Fields<Container>(
      Read<&Container::name>("name", 1),                     //
      Read<&Container::image>("image", 2),                   //
      Nest("ports", 6, port).List(),                         //
      Nest("resources", 8, ResourceFields()),                //
      Present<&Container::has_probe>("readinessProbe", 11),  //
      Present<&Container::has_probe>("startupProbe", 22),
      Call("restartPolicy", 24, Field::Shape::kText,
           [](Container& container, const FieldValue& value, Reading&) { SetRestartPolicy(container, value.text); }),
      Nest<&Container::restart_rules>("restartPolicyRules", 25, RestartRuleFields()));
}

auto InitContainers() {
  return Enter("initContainers", 20, ContainerFields(), [](Spec& spec, const FieldValue&, Reading&) -> Container& {
    const auto first_main = std::ranges::find(spec.containers, Role::kMain, &Container::role);
    return *spec.containers.insert(first_main, Container{.role = Role::kInit});
  });
}

Table<Spec> AffinityFields() {
  const auto term =
      Fields<NodeSelectorTerm>(Nest<&NodeSelectorTerm::labels>("matchExpressions", 1, RequirementFields()),
                               Nest<&NodeSelectorTerm::fields>("matchFields", 2, RequirementFields()));
  const auto required = Fields<Spec>(Nest<&Spec::node_affinity>("nodeSelectorTerms", 1, term));
  constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
  const auto to_pods = Fields<Spec>(Present<&Spec::has_pod_affinity>(kRequired, 0).List());
  return Fields<Spec>(Nest("nodeAffinity", 1, Fields<Spec>(Nest(kRequired, 1, required))), Nest("podAffinity", to_pods),
                      Nest("podAntiAffinity", to_pods));
}

Table<Spec> VolumeFields() {
  const auto claim = Fields<Text>(Read("claimName", 1));
  const auto open = [](Spec& spec, const FieldValue&, Reading&) -> Text& { return spec.volume_claims.emplace_back(); };
  // JSON has a volume's source inline, and protobuf as a message of its own.
  return Fields<Spec>(Enter("persistentVolumeClaim", 0, claim, open), Present<&Spec::has_empty_dir>("emptyDir", 0),
                      Nest("", 2, Fields<Spec>(Enter("", 10, claim, open), Present<&Spec::has_empty_dir>("", 2))));
}

bool IsRequiredTopology(std::string_view key) { return key == "kueue.x-k8s.io/podset-required-topology"; }

bool IsKueueLabel(std::string_view key) { return key == kQueueNameLabel || key == kPriorityClassLabel; }

void DefaultRequestsToLimits(Spec& draft) {
  for (Container& container : draft.containers) container.requests.AddMissing(container.limits);
  for (const auto& limit : draft.pod_level.limits) {
    const auto asks = [&](const Container& container) { return container.requests.Has(limit.first); };
    if (!asks(draft.pod_level) && std::ranges::none_of(draft.containers, asks)) {
      draft.pod_level.requests[limit.first] = limit.second;
    }
  }
}

// Of what most often differs between specs. Equality decides.
std::uint64_t Fingerprint(const PodSpec& spec) {
  auto hash = static_cast<std::uint64_t>(spec.priority);
  const auto mix = [&](std::uint64_t more) { hash = (hash ^ more) * 0x9e3779b97f4a7c15U; };
  for (const Container& container : spec.containers) mix(container.name.hash() + container.image.hash());
  for (const auto& [resource, amount] : spec.requests) mix(amount);
  for (const auto& [label, value] : spec.node_selector) mix(value.hash());
  for (const Text& claim : spec.volume_claims) mix(claim.hash());
  mix(spec.tolerations.size());
  mix(spec.scheduling_gates.size());
  mix(spec.restart_policy.hash());
  return hash >> 32U;
}

}  // namespace

Table<Container> ResourceFields() {
  return Fields<Container>(Read<&Container::limits>("limits", 1), Read<&Container::requests>("requests", 2));
}

Table<Spec> PodSpecFields() {
  static const auto kTable =
      Fields<Spec>(Nest("volumes", 1, VolumeFields()).List(),                        //
                   Nest<&Spec::containers>("containers", 2, ContainerFields()),      //
                   Read<&Spec::restart_policy>("restartPolicy", 3),                  //
                   Read<&Spec::deadline_seconds>("activeDeadlineSeconds", 5),        //
                   Read<&Spec::node_selector>("nodeSelector", 7),                    //
                   Read<&Spec::node>("nodeName", 10),                                //
                   Nest("affinity", 18, AffinityFields()),                           //
                   Read<&Spec::scheduler>("schedulerName", 19),                      //
                   InitContainers().List(),                                          //
                   Nest<&Spec::tolerations>("tolerations", 22, TolerationFields()),  //
                   Read<&Spec::priority_class>("priorityClassName"),                 //
                   Read<&Spec::priority>("priority", 25),                            //
                   Read<&Spec::runtime_class>("runtimeClassName"),                   //
                   Nest<&Spec::spread_policies>("topologySpreadConstraints", Fields<Text>(Read("whenUnsatisfiable"))),
                   Read<&Spec::overhead>("overhead", 32),  //
                   Nest<&Spec::scheduling_gates>("schedulingGates", 38, NameFields()),
                   Nest<&Spec::device_claims>("resourceClaims", 39, Fields<Text>(Read("resourceClaimName", 3))),
                   Nest<&Spec::pod_level>("resources", 40, ResourceFields()));
  return kTable;
}

Table<PodTemplateDraft> PodTemplateFields() {
  static const auto kTable = [] {
    const auto store_topology = [](PodTemplateDraft& pod, const FieldValue& value, Reading&) {
      pod.required_topology = value.text;
    };
    const auto metadata = Fields<PodTemplateDraft>(
        Read<&PodTemplateDraft::kueue_labels>("labels").OnlyKeys(IsKueueLabel),
        Call("annotations", 12, Field::Shape::kText, store_topology).OnlyKeys(IsRequiredTopology));
    return Fields<PodTemplateDraft>(Nest("metadata", 1, metadata),
                                    Nest<&PodTemplateDraft::spec>("spec", 2, PodSpecFields()));
  }();
  return kTable;
}

PodSpecPtr FinishPodSpec(Spec& draft, Reading& reading) {
  constexpr std::size_t kRecentSpecs = 1024;
  DefaultRequestsToLimits(draft);
  draft.requests = EffectiveRequests(draft.containers, draft.pod_level.requests, draft.overhead);
  // The pod's own memory limit binds each container that has none.
  const Amount pod_limit = draft.pod_level.limits.Get("memory");
  for (Container& container : draft.containers) {
    if (pod_limit > 0 && !container.limits.Has("memory")) container.limits["memory"] = pod_limit;
  }
  const PodSpec& spec = draft;
  reading.recent_specs.resize(kRecentSpecs);
  PodSpecPtr& recent = reading.recent_specs[Fingerprint(spec) % kRecentSpecs];
  if (recent == nullptr || *recent != spec) recent = std::make_shared<PodSpec>(spec);
  return recent;
}

}  // namespace runlens
