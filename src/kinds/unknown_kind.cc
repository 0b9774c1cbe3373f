#include "kinds/unknown_kind.h"

#include <fmt/core.h>
#include <algorithm>
#include "base/text/strings.h"
#include "kinds/common.h"

namespace runlens {

namespace {

// Knative's convention, which Tekton and others follow, has one condition whose status is the outcome.
const Condition* FindUnsuccessful(const Owner& owner) {
  const Condition* succeeded = owner.FindCondition("Succeeded");
  const bool is_only_one = owner.FindCondition("Failed") == nullptr && owner.FindCondition("Running") == nullptr;
  return succeeded != nullptr && succeeded->status == "False" && is_only_one ? succeeded : nullptr;
}

bool IsInFailedPhase(const Owner& owner) {
  return EqualsIgnoringCase(owner.phase, "Failed") || EqualsIgnoringCase(owner.phase, "Error");
}

}  // namespace

Ending ByUsualWords(const Owner& owner) {
  if (const Condition* unsuccessful = FindUnsuccessful(owner)) {
    const bool was_stopped = Contains(unsuccessful->reason, "Cancel") || Contains(unsuccessful->reason, "Stopped");
    return {was_stopped ? Run::Outcome::kStopped : Run::Outcome::kFailed, unsuccessful->changed_at};
  }
  return IsInFailedPhase(owner) ? Ending{Run::Outcome::kFailed} : ByCondition(owner);
}

std::optional<OwnTrouble> SaysThatItFailed(const Owner& owner, const Run& run, Time /*now*/) {
  if (owner.system != System::kKubernetes) return std::nullopt;
  const Condition* said = FindUnsuccessful(owner);
  for (const std::string_view type : {"Failed", "Stalled"}) {
    if (said == nullptr) said = owner.TrueCondition(type);
  }
  const std::string reason = fmt::format("its {} says that it has failed", owner.type);
  if (said != nullptr)
    return OwnTrouble{.reason = reason, .message = said->message.empty() ? said->reason : said->message};
  if (IsInFailedPhase(owner)) return OwnTrouble{.reason = reason, .message = owner.message};

  // Ready is False in the normal course of things too, as while pods start.
  const Condition* ready = owner.FindCondition("Ready");
  const auto is_up = [](const RunPod& member) { return !member.is_current || member.pod->is_ready(); };
  if (ready == nullptr || ready->status != "False" || !std::ranges::all_of(run.pods, is_up) ||
      !(Contains(ready->reason, "Fail") || Contains(ready->reason, "Error")))
    return std::nullopt;
  return OwnTrouble{.cause = Cause::kNotServing,
                    .reason = fmt::format("its {} says that it is not ready: {}", owner.type, ready->reason),
                    .message = ready->message};
}

}  // namespace runlens
