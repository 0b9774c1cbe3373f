#include "inventory/current_pods.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text/strings.h"
#include "inventory/pod_health.h"
#include "kinds/run_kind.h"
#include "model/revision.h"

namespace runlens {
namespace {

bool IsOwnedBy(const Object& member, const Owner& owner) {
  return member.owner() != nullptr && member.owner()->uid == owner.uid;
}

std::int64_t CountSucceeded(const Run& run, const Owner& owner) {
  const std::int64_t seen = std::ranges::count_if(
      run.pods, [&](const RunPod& p) { return p.health == PodHealth::kSucceeded && IsOwnedBy(*p.pod, owner); });
  return std::max<std::int64_t>(seen, owner.succeeded);
}

std::int64_t WantedBy(const Run& run, const Owner& owner) {
  using Wants = RunKind::Wants;
  const RunKind* kind = FindRunKind(owner);
  const bool is_root = &owner == run.root.get();
  if (kind != nullptr && !is_root && kind->ending(owner).outcome == Run::Outcome::kSucceeded) return 0;
  const std::int64_t declared = CountPods(owner.pod_sets);
  const Wants wants = kind == nullptr ? Wants::kItsChildren : kind->wants;
  if (wants == Wants::kReplicas) return declared;
  if (wants == Wants::kItsChildren) {
    std::optional<std::int64_t> below;
    for (const OwnerPtr& child : run.owners) {
      if (child != run.root && IsOwnedBy(*child, owner) && !child->is_deleting()) {
        below = below.value_or(0) + WantedBy(run, *child);
      }
    }
    return below.value_or(declared);
  }
  const std::int64_t succeeded = CountSucceeded(run, owner);
  if (wants == Wants::kEachOnce) return std::max<std::int64_t>(declared - succeeded, 0);
  // A Job without completions starts no more pods once one has succeeded.
  if (!owner.completions) return succeeded > 0 ? 0 : declared;
  return std::clamp<std::int64_t>(*owner.completions - succeeded, 0, declared);
}

std::int64_t WantedByGroup(const Run& run) {
  std::int64_t total = ParseInteger(run.FindTag("kueue.x-k8s.io/pod-group-total-count")).value_or(0);
  if (total == 0 && !run.workloads.empty()) total = CountPods(run.workloads.front()->pod_sets);
  return std::max<std::int64_t>(total - std::ranges::count(run.pods, PodHealth::kSucceeded, &RunPod::health), 0);
}

bool IsGone(const RunPod& member) {
  return member.health == PodHealth::kFailed || member.health == PodHealth::kLost || member.pod->is_deleting();
}

// A pod that was deleted on purpose and exited non-zero on its way out has not failed.
bool WasJustStopped(const RunPod& member) {
  return member.pod->is_deleting() && member.health != PodHealth::kLost &&
         member.pod->TrueCondition("DisruptionTarget") == nullptr;
}

// Of the pods that share a role and a rank, a later one replaces each that is gone.
void RetireReplacedRanks(Run& run) {
  std::map<std::pair<Text, std::int32_t>, Time> newest;
  for (const RunPod& member : run.pods) {
    if (!member.rank) continue;
    Time& created_at = newest[{member.role, *member.rank}];
    created_at = std::max(created_at, IsGone(member) ? member.pod->created_at : Time::max());
  }
  for (RunPod& member : run.pods) {
    if (member.rank && IsGone(member) && member.pod->created_at < newest[{member.role, *member.rank}]) {
      member.is_current = false;
    }
  }
}

// Argo names the tries of one step "step(0)", "step(1)".
std::string_view StepOf(const Pod& pod) {
  const std::string_view name = pod.annotations.Get("workflows.argoproj.io/node-name");
  return name.ends_with(')') ? name.substr(0, name.rfind('(')) : name;
}

// Without ranks, a retry is known by being made after the exit, by the same owner and for the same step.
void RetireRetried(Run& run) {
  std::map<std::pair<Text, std::string_view>, Time> newest;
  const auto newest_like = [&](const Pod& pod) -> Time& {
    return newest[{pod.owner() == nullptr ? Text() : pod.owner()->uid, StepOf(pod)}];
  };
  for (const RunPod& member : run.pods) {
    if (!member.pod->is_deleting())
      newest_like(*member.pod) = std::max(newest_like(*member.pod), member.pod->created_at);
  }
  for (RunPod& member : run.pods) {
    const Pod& pod = *member.pod;
    const Time retried_at = newest_like(pod);
    if (!member.rank && pod.owner() != nullptr && member.health == PodHealth::kFailed && IsSet(pod.last_exit_at()) &&
        retried_at > pod.created_at && retried_at + 1s >= pod.last_exit_at()) {
      member.is_current = false;
    }
  }
}

// How many of the pods that are `gone` have no replacement, where no owner says how many it wants.
std::int64_t CountUnreplaced(const Run& run, const std::vector<RunPod*>& gone) {
  const Owner* owner = As<Owner>(run.root.get());
  // A workflow decides for itself whether a failed step matters.
  if (owner != nullptr && FindRunKind(*owner) != nullptr && run.outcome == Run::Outcome::kOpen) {
    return std::ranges::count(gone, PodHealth::kLost, &RunPod::health);
  }
  if (run.outcome == Run::Outcome::kFailed) return std::ssize(gone);
  // Each working pod that came after some failed one stands in for all that failed before it.
  Time newest_working;
  for (const RunPod& member : run.pods) {
    if (!IsGone(member)) newest_working = std::max(newest_working, member.pod->created_at);
  }
  return std::ranges::count_if(gone, [&](const RunPod* member) {
    const Time ended_at = member->pod->last_exit_at();
    return newest_working <= member->pod->created_at || newest_working < ended_at;
  });
}

// Keeps as many of the newest pods that are gone as there are places left empty.
void RetireSurplus(Run& run) {
  std::vector<RunPod*> gone;
  std::int64_t present = 0;
  for (RunPod& member : run.pods) {
    if (!member.is_current || member.health == PodHealth::kSucceeded) continue;
    if (IsGone(member)) gone.push_back(&member);
    present += IsGone(member) ? 0 : 1;
  }
  // A launcher that was made again leaves no place empty, while the worker whose death it died of does.
  std::map<Text, Time> newest_of_role;
  for (const RunPod& member : run.pods) {
    if (!IsGone(member) && !member.rank)
      newest_of_role[member.role] = std::max(newest_of_role[member.role], member.pod->created_at);
  }
  std::ranges::sort(gone, std::greater(), [&](const RunPod* p) {
    const bool is_unreplaced = p->rank || newest_of_role[p->role] <= p->pod->created_at;
    return std::tuple(is_unreplaced, p->pod->created_at, p->pod->name.view());
  });
  std::int64_t empty_places = run.pods_wanted > 0 ? run.pods_wanted - present : CountUnreplaced(run, gone);
  for (RunPod* member : gone) {
    const bool ends_the_run = run.outcome == Run::Outcome::kFailed && member->rank.has_value();
    member->is_current = empty_places-- > 0 || ends_the_run;
  }
}

std::int64_t RevisionOf(const Owner& replica_set) {
  return ParseInteger(replica_set.annotations.Get(kRevisionAnnotation)).value_or(0);
}

}  // namespace

std::int64_t PodsWanted(const Run& run) {
  if (const Owner* root = As<Owner>(run.root.get())) return WantedBy(run, *root);
  if (run.root != nullptr && run.root->kind == Kind::kPod) return 1;
  if (run.kind == "PodGroup") return WantedByGroup(run);
  std::int64_t wanted = 0;
  for (const OwnerPtr& owner : run.owners) {
    if (owner->owner() != nullptr && owner->owner()->uid == run.uid) wanted += WantedBy(run, *owner);
  }
  return wanted;
}

bool IsOldReplicaSet(const Run& run, const Owner& owner) {
  return KindOf(owner).is_revision && std::ranges::any_of(run.owners, [&](const OwnerPtr& other) {
           return other->type == owner.type && other->owners == owner.owners && RevisionOf(*other) > RevisionOf(owner);
         });
}

bool IsOfOldRevision(const Run& run, const Pod& pod) {
  if (pod.owner() == nullptr || run.owners.empty()) return false;
  const auto found = std::ranges::find(run.owners, pod.owner()->uid, &Owner::uid);
  if (found == run.owners.end()) return false;
  const Owner& parent = **found;
  if (!parent.update_revision.empty()) {
    const Text& revision = pod.labels.Get(kRevisionHashLabel);
    return !revision.empty() && revision != parent.update_revision;
  }
  return IsOldReplicaSet(run, parent);
}

void MarkCurrentPods(Run& run) {
  if (std::ranges::none_of(run.pods, [](const RunPod& p) { return IsGone(p) || IsFailing(p.health); })) return;
  const bool is_at_rest = run.outcome != Run::Outcome::kFailed && (run.outcome != Run::Outcome::kOpen || run.suspended);
  const bool has_new_revision =
      std::ranges::any_of(run.pods, [&](const RunPod& p) { return !IsOfOldRevision(run, *p.pod); });
  for (RunPod& member : run.pods) {
    if (IsGone(member) && (is_at_rest || (WasJustStopped(member) && run.outcome == Run::Outcome::kOpen))) {
      member.is_current = false;
    }
    // The rollout under way may well be the fix.
    if (IsFailing(member.health) && has_new_revision && IsOfOldRevision(run, *member.pod) &&
        KindOf(*member.pod->owner()).is_revision) {
      member.is_current = false;
    }
  }
  RetireReplacedRanks(run);
  if (run.outcome == Run::Outcome::kFailed) RetireRetried(run);
  RetireSurplus(run);
  const Owner* root = As<Owner>(run.root.get());
  const auto blamed_pod = root == nullptr ? nullptr : KindOf(*root).blamed_pod;
  if (const Pod* blamed = blamed_pod == nullptr ? nullptr : blamed_pod(*root, run)) {
    for (RunPod& member : run.pods) member.is_current = IsGone(member) ? member.pod.get() == blamed : member.is_current;
  }
  for (RunPod& member : run.pods) member.is_current |= member.pod == run.root;
}

}  // namespace runlens
