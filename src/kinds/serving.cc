#include <fmt/core.h>
#include <algorithm>
#include "base/text/strings.h"
#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

// KServe's InferenceService, and the Knative objects between it and a Deployment.

namespace {

ObjectSchema ConditionsOnlySchema() {
  return SchemaOf<Owner>(Fields<Owner>(Metadata(), Nest("status", Fields<Owner>(Conditions()))));
}

// A revision that misses its deadline is scaled to zero, like one that is merely idle. Only the conditions tell which.
std::optional<OwnTrouble> ServesNothing(const Owner& service, const Run& run, Time /*now*/) {
  const Condition* ready = service.FindCondition("Ready");
  if (ready == nullptr || &service != run.root.get()) return std::nullopt;
  const auto is_live = [](const RunPod& member) { return !member.pod->is_finished() && !member.pod->is_deleting(); };
  if (ready->is_true() && run.pods_wanted == 0 && std::ranges::none_of(run.pods, is_live))
    return OwnTrouble{Lifecycle::kEnded, Cause::kStopped, "scaled to zero until a request comes"};
  const auto is_coming_up = [&](const RunPod& member) { return is_live(member) && !member.pod->is_ready(); };
  if (ready->status != "False" || std::ranges::any_of(run.pods, is_coming_up)) return std::nullopt;
  const auto has_failed = [](const Condition& c) { return c.status == "False" && Contains(c.reason, "Failed"); };
  const auto failed = std::ranges::find_if(service.conditions, has_failed);
  const Condition& telling = failed == service.conditions.end() ? *ready : *failed;
  return OwnTrouble{
      .cause = Cause::kNotServing,
      .reason = fmt::format("it says that it is not ready{}{}", telling.reason.empty() ? "" : ": ", telling.reason),
      .message = telling.message};
}

RunKind ServingKind(std::string_view group, std::string_view version, std::string_view name, std::string_view plural) {
  return {.group = group,
          .name = name,
          .plural = plural,
          .versions = {version},
          .schema = ConditionsOnlySchema,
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
