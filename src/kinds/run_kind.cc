#include "kinds/run_kind.h"
#include <fmt/core.h>
#include <algorithm>
#include "base/text/strings.h"
#include "kinds/families.h"
#include "kinds/unknown_kind.h"

namespace runlens {

std::span<const RunKind> AllRunKinds() {
  static const auto* const kKinds = [] {
    auto* kinds = new std::vector<RunKind>();  // Threads can outlive the statics.
    for (const auto family : kKindFamilies) std::ranges::move(family(), std::back_inserter(*kinds));
    return kinds;
  }();
  return *kKinds;
}

const RunKind& KindOf(std::string_view group, std::string_view name) {
  static const auto* const kUnknown = new RunKind();
  for (const RunKind& kind : AllRunKinds()) {
    if (kind.name == name && (group.empty() || kind.group == group)) return kind;
  }
  return *kUnknown;
}

const RunKind* FindRunKind(const Owner& owner) {
  const RunKind& kind = KindOf(owner);
  return kind.ending != nullptr && kind.group == owner.group && !(kind.needs_phase && owner.phase.empty()) ? &kind
                                                                                                           : nullptr;
}

std::optional<OwnTrouble> FindOwnTrouble(const Run& run, Time now) {
  if (run.outcome != Run::Outcome::kOpen || run.suspended) return std::nullopt;
  for (const OwnerPtr& owner : run.owners) {
    const auto trouble = KindOf(*owner).schema == nullptr ? SaysThatItFailed : KindOf(*owner).trouble;
    if (std::optional<OwnTrouble> found = trouble == nullptr ? std::nullopt : trouble(*owner, run, now)) return found;
  }
  return std::nullopt;
}

std::optional<std::string_view> UsualGroupOf(std::string_view name) {
  const RunKind& kind = KindOf("", name);
  return kind.name.empty() ? std::nullopt : std::optional(kind.group);
}

std::string KindAsTyped(std::string_view name, std::string_view group) {
  const bool is_usual = group.empty() || UsualGroupOf(name).value_or(group) == group;
  return is_usual ? ToLower(name) : fmt::format("{}.{}", ToLower(name), group);
}

std::int64_t CountPods(const std::vector<PodSet>& sets) {
  std::int64_t total = 0;
  for (const PodSet& set : sets) total += std::max(set.min_count.value_or(set.count), 0);
  return total;
}

}  // namespace runlens
