#include <algorithm>
#include <utility>

#include "model/pod.h"
#include "schema/common_fields.h"
#include "schema/pod_spec_fields.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

// What the kubelet has given a container, which differs from its spec during a resize.
struct Grant {
  std::size_t status;  // Its index: the container's name can come later.
  Text resource;
  Amount amount;
};

struct DeviceHealth {
  std::size_t status;
  Text id;
  Text health;
};

struct PodDraft : Pod {
  PodSpecDraft asked;
  std::vector<Grant> grants;
  std::vector<DeviceHealth> devices;
  std::vector<Text> claims_made;  // From templates.
};

using State = ContainerState;

template <State::Phase kPhase>
auto InPhase(std::string_view name, std::uint32_t number, Table<State> details) {
  return Enter(name, number, details, [](State& state, const FieldValue&, Reading&) -> State& {
    state.phase = kPhase;
    return state;
  });
}

Table<State> StateFields() {
  const auto waiting = Fields<State>(Read<&State::reason>("reason", 1), Read<&State::message>("message", 2));
  const auto running = Fields<State>(Read<&State::started_at>("startedAt", 1));
  const auto terminated = Fields<State>(Read<&State::exit_code>("exitCode", 1),    //
                                        Read<&State::reason>("reason", 3),         //
                                        Read<&State::message>("message", 4),       //
                                        Read<&State::started_at>("startedAt", 5),  //
                                        Read<&State::finished_at>("finishedAt", 6));
  return Fields<State>(InPhase<State::Phase::kWaiting>("waiting", 1, waiting),
                       InPhase<State::Phase::kRunning>("running", 2, running),
                       InPhase<State::Phase::kTerminated>("terminated", 3, terminated));
}

auto Grants(std::string_view name, std::uint32_t number) {
  const auto store = [](PodDraft& pod, const FieldValue& value, Reading& reading) {
    const Amount amount = ReadAmount(value.key, value.text, reading);
    pod.grants.push_back({pod.statuses.size() - 1, reading.InternInOrder(value.key), amount});
  };
  return Call(name, number, Field::Shape::kQuantity, store).Map();
}

// These rows fill the newest of the pod's statuses.
template <auto kMember>
auto InStatus(std::string_view name, std::uint32_t number, Field::Shape shape) {
  return Call(name, number, shape, [](PodDraft& pod, const FieldValue& value, Reading& reading) {
    fields_internal::Store(pod.statuses.Edit().back().*kMember, value, reading);
  });
}
template <auto kMember>
auto StateInStatus(std::string_view name, std::uint32_t number) {
  return Enter(name, number, StateFields(), [](PodDraft& pod, const FieldValue&, Reading&) -> State& {
    return pod.statuses.Edit().back().*kMember;
  });
}

Table<PodDraft> DeviceHealthFields() {
  const auto device =
      Fields<DeviceHealth>(Read<&DeviceHealth::id>("resourceID", 1), Read<&DeviceHealth::health>("health", 2));
  const auto open = [](PodDraft& pod, const FieldValue&, Reading&) -> DeviceHealth& {
    return pod.devices.emplace_back(DeviceHealth{.status = pod.statuses.size() - 1});
  };
  return Fields<PodDraft>(Enter("resources", 2, device, open).List());
}

auto Statuses(std::string_view name, std::uint32_t number) {
  const auto status = Fields<PodDraft>(
      InStatus<&ContainerStatus::name>("name", 1, Field::Shape::kText),
      StateInStatus<&ContainerStatus::state>("state", 2), StateInStatus<&ContainerStatus::previous>("lastState", 3),
      InStatus<&ContainerStatus::ready>("ready", 4, Field::Shape::kBool),
      InStatus<&ContainerStatus::restarts>("restartCount", 5, Field::Shape::kInteger), Grants("allocatedResources", 10),
      Nest("resources", 11, Fields<PodDraft>(Grants("requests", 2))),
      Nest("allocatedResourcesStatus", 14, DeviceHealthFields()).List());
  const auto open = [](PodDraft& pod, const FieldValue&, Reading&) -> PodDraft& {
    pod.statuses.emplace_back();
    return pod;
  };
  return Enter(name, number, status, open).List();
}

Pod::Phase ParsePhase(std::string_view name) {
  using enum Pod::Phase;
  for (const Pod::Phase phase : {kRunning, kSucceeded, kPending, kFailed}) {
    if (name == PhaseName(phase)) return phase;
  }
  return name.empty() ? kPending : kUnknown;
}

Table<PodDraft> StatusFields() {
  const auto claim = Fields<Text>(Read("resourceClaimName", 2));
  return Fields<PodDraft>(Call("phase", 1, Field::Shape::kText,
                               [](Pod& pod, const FieldValue& value, Reading&) { pod.phase = ParsePhase(value.text); }),
                          Conditions(2),                           //
                          Read<&Pod::message>("message", 3),       //
                          Read<&Pod::reason>("reason", 4),         //
                          Read<&Pod::started_at>("startTime", 7),  //
                          Statuses("containerStatuses", 8),        //
                          Statuses("initContainerStatuses", 10),   //
                          // Not the claim of extendedResourceClaimStatus, whose devices are already among its requests.
                          Nest<&PodDraft::claims_made>("resourceClaimStatuses", 15, claim));
}

// The scheduler charges the larger of what was asked and what was given, unless the wish cannot be met.
void AllowForResize(PodDraft& pod) {
  const Condition* pending = pod.FindCondition("PodResizePending");
  const bool infeasible = pending != nullptr && pending->reason == "Infeasible";
  const auto for_each_grant = [&](auto change) {
    for (const Grant& grant : pod.grants) {
      const auto container = std::ranges::find(pod.asked.containers, pod.statuses[grant.status].name, &Container::name);
      if (container == pod.asked.containers.end() || container->role == Container::Role::kInit) continue;
      change(container->requests[grant.resource], grant.amount);
    }
  };
  if (infeasible) for_each_grant([](Amount& request, Amount /*given*/) { request = 0; });
  for_each_grant([](Amount& request, Amount given) { request = std::max(request, given); });
}

bool FinishPod(PodDraft& pod, Reading& reading) {
  AllowForResize(pod);
  for (const DeviceHealth& device : pod.devices) {
    if (device.health == "Unhealthy") pod.statuses.Edit()[device.status].unhealthy_devices.emplace_back() = device.id;
  }
  pod.spec = FinishPodSpec(pod.asked, reading);
  pod.node = std::move(pod.asked.node);
  std::ranges::sort(pod.statuses.Edit(), {}, &ContainerStatus::name);  // The two encodings order them differently.
  std::vector<Text>& claims = pod.asked.device_claims;
  claims.insert(claims.end(), pod.claims_made.begin(), pod.claims_made.end());
  std::erase(claims, Text());
  std::ranges::sort(claims);
  claims.erase(std::ranges::unique(claims).begin(), claims.end());
  pod.device_claims = claims;
  // Without this copy of the label, the pods of a Job can share their annotations.
  if (pod.annotations.Get(kCompletionIndexKey) == pod.labels.Get(kCompletionIndexKey))
    pod.annotations.Erase(kCompletionIndexKey);
  if (const Condition* scheduled = pod.TrueCondition("PodScheduled")) pod.bound_at = scheduled->changed_at;
  pod.conditions.EraseIf([&](const Condition& condition) {
    const std::string_view type = condition.type;
    // These only repeat what its containers' statuses and its node say.
    return type == "Initialized" || type == "ContainersReady" || (type == "PodScheduled" && condition.is_true()) ||
           (type == "PodReadyToStartContainers" && pod.phase != Pod::Phase::kPending);
  });
  return true;
}

}  // namespace

ObjectSchema PodSchema() {
  return SchemaOf<Pod, FinishPod>(Fields<PodDraft>(Metadata(), Nest<&PodDraft::asked>("spec", 2, PodSpecFields()),
                                                   Nest("status", 3, StatusFields())));
}

}  // namespace runlens
