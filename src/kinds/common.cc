#include "kinds/common.h"
#include <fmt/core.h>
#include <algorithm>
#include <functional>
#include <limits>
#include <tuple>
#include "base/text/strings.h"

namespace runlens {

// The names differ from kind to kind, but none means anything else to another.
Ending ByCondition(const Owner& owner) {
  const auto first_true = [&](std::initializer_list<std::string_view> types) -> const Condition* {
    for (const std::string_view type : types) {
      if (const Condition* condition = owner.TrueCondition(type)) return condition;
    }
    return nullptr;
  };
  const Condition* succeeded = first_true({"Complete", "Completed", "Succeeded", "SuccessCriteriaMet"});
  const Condition* failed = first_true({"Failed", "FailureTarget"});
  if (failed != nullptr && (succeeded == nullptr || failed->changed_at >= succeeded->changed_at)) {
    return {Run::Outcome::kFailed, failed->changed_at};
  }
  return succeeded == nullptr ? Ending{} : Ending{Run::Outcome::kSucceeded, succeeded->changed_at};
}

Ending ByPhase(const Owner& owner) {
  if (owner.phase == "Succeeded" || owner.phase == "Completed") return {Run::Outcome::kSucceeded};
  if (owner.phase != "Failed" && owner.phase != "Error") return {};
  // Argo files a workflow that a user stopped under Failed.
  return {owner.message.view().starts_with("Stopped with strategy") ? Run::Outcome::kStopped : Run::Outcome::kFailed};
}

Ending WhenScaledToZero(const Owner& owner) {
  return !owner.pod_sets.empty() && CountPods(owner.pod_sets) == 0 ? Ending{Run::Outcome::kStopped} : Ending{};
}

std::optional<OwnTrouble> KeepsRestarting(const Owner& owner, const Run& run, Time now) {
  constexpr std::int32_t kSeveral = 3;
  constexpr Duration kLongEnough = 10min;
  Time attempt_began_at;
  for (const RunPod& member : run.pods) attempt_began_at = std::max(attempt_began_at, member.pod->created_at);
  // A long run that was restarted now and then is getting somewhere.
  const bool are_short = attempt_began_at - owner.created_at < owner.restarts * 3 * kLongEnough;
  if (owner.restarts < kSeveral || !are_short || now >= attempt_began_at + kLongEnough) return std::nullopt;
  return OwnTrouble{.cause = Cause::kCrashLoop,
                    .reason = fmt::format("its {} has restarted it {} times", owner.type, owner.restarts),
                    .until = attempt_began_at + kLongEnough};
}

void KeepParts(OwnerDraft& owner, bool (*is_wanted)(const PartStatus& part)) {
  constexpr std::size_t kMostParts = 16;
  std::vector<PartStatus>& parts = owner.all_parts;
  std::erase_if(parts, std::not_fn(is_wanted));
  std::ranges::sort(parts, std::greater(), [](const PartStatus& part) { return std::tie(part.ended_at, part.name); });
  for (std::size_t i = 0; i < std::min(parts.size(), kMostParts); ++i) owner.parts.emplace_back() = parts[i];
}

Index IndexAt(const Pod& pod, std::string_view key) {
  const Index index = ParseInteger(pod.AnnotationOrLabel(key));
  return index && *index >= 0 && *index <= std::numeric_limits<std::int32_t>::max() ? index : std::nullopt;
}

Index CompletionIndex(const Pod& pod) { return IndexAt(pod, kCompletionIndexKey); }

OwnerTable ControlFields() {
  return Fields<OwnerDraft>(Read<&Owner::suspended>("suspend"),                       //
                            Read<&Owner::managed_by>("managedBy"),                    //
                            Read<&Owner::deadline_seconds>("activeDeadlineSeconds"),  //
                            Read<&Owner::backoff_limit>("backoffLimit"));
}

Table<RoleCounts> CountFields() {
  return Fields<RoleCounts>(Read<&RoleCounts::name>("name"),            //
                            Read<&RoleCounts::active>("active"),        //
                            Read<&RoleCounts::ready>("ready"),          //
                            Read<&RoleCounts::succeeded>("succeeded"),  //
                            Read<&RoleCounts::failed>("failed"));
}

void AddRoles(OwnerDraft& owner, RunManifest& manifest, Reading& reading) {
  for (const RoleDraft& role : owner.roles) AddPodSet(role, manifest, reading);
  if (owner.roles.empty()) reading.Complain("spec", "describes no pods");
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

}  // namespace runlens
