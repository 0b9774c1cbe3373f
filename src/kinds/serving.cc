#include <fmt/core.h>
#include <algorithm>
#include "base/text/strings.h"
#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

// KServe's InferenceService, and the Knative objects between it and a Deployment.

namespace {

ObjectSchema ServingSchema() {
  const auto failure = Fields<Owner>(Read<&Owner::reason>("reason"), Read<&Owner::message>("message"));
  const auto model = Fields<Owner>(Read<&Owner::phase>("transitionStatus"), Nest("lastFailureInfo", failure));
  return SchemaOf<Owner>(
      Fields<Owner>(Metadata(), Nest("status", Fields<Owner>(Conditions(), Nest("modelStatus", model)))));
}

// A revision that misses its deadline is scaled to zero, like one that is merely idle. Only the conditions tell which.
std::optional<OwnTrouble> ServesNothing(const Owner& service, const Run& run, Time now) {
  if (service.phase == "InvalidSpec") {
    return OwnTrouble{.cause = Cause::kInvalidSpec,
                      .reason = fmt::format("KServe refuses its spec: {}", service.reason),
                      .message = service.message};
  }
  const Condition* ready = service.FindCondition("Ready");
  if (ready == nullptr || &service != run.root.get()) return std::nullopt;
  const auto is_live = [](const RunPod& member) { return !member.pod->is_finished() && !member.pod->is_deleting(); };
  // Its pods can be in another run, where the objects between were not read. Only an empty Deployment proves it idle.
  const auto is_empty = [](const OwnerPtr& owner) {
    return !owner->pod_sets.empty() && CountPods(owner->pod_sets) == 0;
  };
  if (ready->is_true() && run.pods_wanted == 0 && std::ranges::none_of(run.pods, is_live) &&
      std::ranges::any_of(run.owners, is_empty))
    return OwnTrouble{Lifecycle::kEnded, Cause::kStopped, "scaled to zero until a request comes"};
  if (ready->is_true() && run.pods_wanted == 0 && run.pods.empty())
    return OwnTrouble{Lifecycle::kActive, Cause::kNone, "ready by its own status; its pods were not found"};
  const auto is_coming_up = [&](const RunPod& member) { return is_live(member) && !member.pod->is_ready(); };
  if (ready->is_true() || std::ranges::any_of(run.pods, is_coming_up)) return std::nullopt;
  // Unknown is normal while its route is set up. With its pods ready, that takes moments.
  constexpr Duration kTimeToRoute = 15min;
  Time routed_by = ready->changed_at + kTimeToRoute;
  for (const RunPod& member : run.pods) {
    if (const Condition* up = member.pod->TrueCondition("Ready"))
      routed_by = std::max(routed_by, up->changed_at + kTimeToRoute);
  }
  if (ready->status != "False" && std::ranges::none_of(run.pods, is_live)) return std::nullopt;
  if (ready->status != "False" && now < routed_by)
    return OwnTrouble{Lifecycle::kPlaced, Cause::kNone, "not ready yet, though its pods are", {}, routed_by};
  const auto has_failed = [](const Condition& c) { return c.status == "False" && Contains(c.reason, "Failed"); };
  const auto failed = std::ranges::find_if(service.conditions, has_failed);
  const Condition& telling = failed == service.conditions.end() ? *ready : *failed;
  return OwnTrouble{
      .cause = Cause::kNotServing,
      .reason = fmt::format("it says that it is not ready{}{}", telling.reason.empty() ? "" : ": ", telling.reason),
      .message = telling.message.empty() ? service.message : telling.message};
}

RunKind ServingKind(std::string_view group, std::string_view version, std::string_view name, std::string_view plural) {
  return {.group = group,
          .name = name,
          .plural = plural,
          .versions = {version},
          .schema = ServingSchema,
          .wants = Wants::kItsChildren,
          .ending = NeverEnds,
          .trouble = ServesNothing,
          .rolls_out = true,
          .has_independent_pods = true};
}

}  // namespace

std::vector<RunKind> ServingKinds() {
  return {ServingKind("serving.kserve.io", "v1beta1", "InferenceService", "inferenceservices"),
          ServingKind("serving.knative.dev", "v1", "Service", "services"),
          ServingKind("serving.knative.dev", "v1", "Configuration", "configurations"),
          ServingKind("serving.knative.dev", "v1", "Revision", "revisions")};
}

}  // namespace runlens
