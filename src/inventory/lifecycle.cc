#include "inventory/lifecycle.h"

#include <algorithm>

#include "base/text/strings.h"
#include "inventory/current_pods.h"
#include "inventory/multikueue.h"
#include "inventory/pod_health.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

using Outcome = Run::Outcome;

const RunKind* KindOfRoot(const Run& run) {
  const Owner* root = As<Owner>(run.root.get());
  return root == nullptr ? nullptr : FindRunKind(*root);
}

Ending EndingOfWorkloads(const Run& run) {
  Ending ending;
  for (const WorkloadPtr& workload : run.workloads) {
    const Condition* finished = workload->TrueCondition("Finished");
    if (finished == nullptr) return {};
    // The other reasons say nothing about how the job ended.
    const bool has_failed = finished->reason == "Failed" || finished->reason == "FailedToStart";
    if ((has_failed || finished->reason == "Succeeded") && finished->changed_at >= ending.at) {
      ending = {has_failed ? Outcome::kFailed : Outcome::kSucceeded, finished->changed_at};
    }
  }
  return ending;
}

Ending EndingOfRoot(const Run& run) {
  if (const RunKind* kind = KindOfRoot(run)) {
    const Owner& root = *As<Owner>(run.root.get());
    const Ending ending = kind->ending(root);
    return {ending.outcome, IsSet(root.completed_at) ? root.completed_at : ending.at};
  }
  if (const Pod* pod = As<Pod>(run.root.get())) {
    if (!pod->is_finished()) return {};
    return {pod->phase == Pod::Phase::kSucceeded ? Outcome::kSucceeded : Outcome::kFailed};
  }
  // An owner of unknown kind can have a Workload for each pod, and go on after it.
  const bool has_live_pods = std::ranges::any_of(run.pods, [](const RunPod& p) { return !p.pod->is_finished(); });
  if (has_live_pods) return {};
  const Owner* root = As<Owner>(run.root.get());
  const Ending stated = root == nullptr ? Ending{} : ByUsualWords(*root);
  return stated.outcome != Outcome::kOpen ? stated : EndingOfWorkloads(run);
}

Ending Deactivation(const Run& run) {
  Ending ending;
  for (const WorkloadPtr& workload : run.workloads) {
    if (workload->is_finished()) continue;
    // One that is for a single pod of a larger run stops only that pod.
    const OwnerRef* owner = workload->owner();
    const bool is_for_one_pod =
        owner != nullptr && owner->is_controller && owner->kind == "Pod" && owner->uid != run.uid;
    if (workload->active || (is_for_one_pod && run.pods.size() > 1)) return {};
    const Condition* evicted = workload->TrueCondition("Evicted");
    ending = {Outcome::kDeactivated, evicted == nullptr ? Time{} : evicted->changed_at};
  }
  return ending;
}

void End(Run& run, const Ending& ending) {
  run.outcome = ending.outcome;
  if (ending.outcome == Outcome::kOpen) return;
  run.completed_at = ending.at;
  for (const RunPod& member : run.pods) {
    if (!IsSet(ending.at)) run.completed_at = std::max(run.completed_at, member.pod->last_exit_at());
  }
}

struct Tally {
  std::int64_t unbound = 0;
  std::int64_t starting = 0;
  std::int64_t running = 0;
  std::int64_t succeeded = 0;
  std::int64_t failing = 0;
  std::int64_t unfinished = 0;
};

Tally TallyCurrentPods(const Run& run) {
  Tally tally;
  for (const RunPod& member : run.pods) {
    // A pod that is being taken away will not do the work, however well it still runs.
    const bool is_leaving =
        member.pod->is_deleting() && member.pod != run.root && member.health < PodHealth::kSucceeded;
    if (!member.is_current || is_leaving) continue;
    tally.unbound += member.health == PodHealth::kUnbound ? 1 : 0;
    tally.starting += member.health == PodHealth::kStarting ? 1 : 0;
    tally.running += member.health == PodHealth::kRunning ? 1 : 0;
    tally.succeeded += member.health == PodHealth::kSucceeded ? 1 : 0;
    tally.failing += IsFailing(member.health) ? 1 : 0;
    tally.unfinished += member.pod->is_finished() ? 0 : 1;
  }
  return tally;
}

// For a run whose root does not say how it ended: it is over once its pods are, and no more are to come.
Ending EndingOfPods(const Run& run, const Tally& tally) {
  if (KindOfRoot(run) != nullptr || tally.unfinished > 0 || tally.succeeded + tally.failing == 0) return {};
  const bool awaits_more = std::ranges::any_of(run.workloads, [](const WorkloadPtr& w) { return !w->is_finished(); }) ||
                           std::ranges::any_of(run.owners, [](const OwnerPtr& owner) {
                             const RunKind* kind = FindRunKind(*owner);
                             return kind != nullptr && kind->ending(*owner).outcome == Outcome::kOpen;
                           });
  if (tally.failing > 0) return awaits_more ? Ending{} : Ending{Outcome::kFailed};
  return run.pods_wanted > 0 ? Ending{} : Ending{Outcome::kSucceeded};
}

Lifecycle ByOwnCounts(const Run& run) {
  const Owner* root = As<Owner>(run.root.get());
  if (root == nullptr) {
    return std::ranges::any_of(run.workloads, &Workload::is_admitted) ? Lifecycle::kPlaced : Lifecycle::kWaiting;
  }
  if (root->ready > 0 || root->phase == "Running") return Lifecycle::kActive;
  return root->active > 0 ? Lifecycle::kPlaced : Lifecycle::kWaiting;
}

// Until the next rollout makes progress, the condition is still that of the one before.
bool NamesOlderRevision(const Run& run, std::string_view message) {
  const std::string_view name = Before(After(message, "\""), "\"");
  const auto named =
      std::ranges::find_if(run.owners, [&](const OwnerPtr& o) { return KindOf(*o).is_revision && o->name == name; });
  return named != run.owners.end() && IsOldReplicaSet(run, **named);
}

bool CannotCreatePods(const Run& run) {
  return std::ranges::any_of(run.owners,
                             [](const OwnerPtr& o) { return o->TrueCondition("ReplicaFailure") != nullptr; });
}

// Its failed pods would have been replaced by now, so what is wrong today is that this is refused.
bool ReplacementsAreRefused(const Run& run, const Snapshot& snapshot) {
  Time last_exit_at;
  for (const RunPod& member : run.pods) {
    if (!member.is_current || !IsFailing(member.health)) continue;
    if (!member.pod->is_finished()) return false;
    last_exit_at = std::max(last_exit_at, member.pod->last_exit_at());
  }
  const Event* refusal = FindRefusalToCreate(run, snapshot);
  return CannotCreatePods(run) || (refusal != nullptr && refusal->last_at > last_exit_at);
}

// An owner's wish for pods is counted from its children, which leaves out those that it was not allowed to make.
void CountRefusedChildren(Run& run, const Snapshot& snapshot) {
  for (const OwnerPtr& owner : run.owners) {
    if (owner->pod_sets.empty() || KindOf(*owner).wants != RunKind::Wants::kItsChildren) continue;
    const std::int64_t succeeded = std::ranges::count(run.pods, PodHealth::kSucceeded, &RunPod::health);
    const std::int64_t left = CountPods(owner->pod_sets) - std::max<std::int64_t>(succeeded, owner->succeeded);
    if (left > run.pods_wanted && FindRefusalToCreate(run, snapshot) != nullptr) run.pods_wanted = left;
  }
}

// An operator can replace a failed pod at once and for ever, so that one always runs. The last failure of such a loop
// stays current until the new pods have outlived it. Returns when that is. A Job has its backoffLimit instead.
Time KeepLastFailureOfLoop(Run& run, Time now) {
  constexpr std::int64_t kMany = 5;
  constexpr Duration kShortLife = 10min;
  if (run.outcome != Outcome::kOpen || run.suspended || std::ssize(run.pods) <= kMany || KindOf(run).is_built_in)
    return {};
  RunPod* last = nullptr;
  std::int64_t failures = 0;
  for (RunPod& member : run.pods) {
    const Pod& pod = *member.pod;
    if (member.health == PodHealth::kSucceeded) return {};
    const bool failed_by_itself = member.health == PodHealth::kFailed && pod.reason.empty() && !pod.is_deleting() &&
                                  pod.TrueCondition("DisruptionTarget") == nullptr;
    if (!failed_by_itself || pod.last_exit_at() - pod.created_at > kShortLife) continue;
    ++failures;
    if (last == nullptr || pod.last_exit_at() > last->pod->last_exit_at()) last = &member;
  }
  if (failures < kMany) return {};
  const Time ended_at = last->pod->last_exit_at();
  const Time until = ended_at + (2 * (ended_at - last->pod->created_at)) + 1min;
  const auto is_successor = [&](const RunPod& member) {
    return member.role == last->role && member.pod->created_at >= ended_at;
  };
  if (until <= now || std::ranges::none_of(run.pods, is_successor)) return {};
  last->is_current = true;
  return until;
}

// Its workers are made only once their leader is ready.
bool AwaitsLeader(const Run& run) {
  const Owner* root = As<Owner>(run.root.get());
  const auto is_coming_up = [](const RunPod& p) { return p.is_current && p.role == "leader" && !p.pod->is_ready(); };
  return root != nullptr && root->starts_leader_first && std::ranges::any_of(run.pods, is_coming_up);
}

// When it will have served nothing for too long. Not set if a pod is ready, or is still to start.
Time UnreadyTooLongAt(const Run& run) {
  constexpr Duration kTimeToLoad = 30min;
  constexpr Duration kTimeToRecover = 5min;
  Time at;
  for (const RunPod& member : KindOf(run).rolls_out ? std::span(run.pods) : std::span<const RunPod>()) {
    const Condition* ready = member.pod->FindCondition("Ready");
    if (!member.is_current || member.pod->is_deleting() || member.pod->is_finished()) continue;
    if (member.health != PodHealth::kRunning || ready == nullptr || ready->is_true()) return {};
    const auto is_held_by_probe = [&](const Container& container) {
      const ContainerStatus* status = member.pod->FindStatus(container.name);
      return container.has_probe && status != nullptr && status->state.is_running() && !status->ready;
    };
    if (std::ranges::none_of(member.pod->spec->containers, is_held_by_probe)) return {};
    Time started_at;
    for (const ContainerStatus& status : member.pod->statuses)
      started_at = std::max(started_at, status.state.started_at);
    const bool was_ready = ready->changed_at > started_at + 1min;
    at = std::max(at, was_ready ? ready->changed_at + kTimeToRecover : started_at + kTimeToLoad);
  }
  return at;
}

// What is being deleted: its root, or the pod that was told to go first.
const Object* FindDeleted(const Run& run) {
  if (run.system != System::kKubernetes) return nullptr;
  if (run.root != nullptr && run.root->kind != Kind::kWorkload)
    return run.root->is_deleting() ? run.root.get() : nullptr;
  const Object* first = nullptr;
  for (const RunPod& member : run.pods) {
    if (!member.pod->is_deleting()) return nullptr;
    if (first == nullptr || member.pod->deletion_due_at < first->deletion_due_at) first = member.pod.get();
  }
  return first;
}

// An owner waits for its pods, whose grace periods end later than its own.
Time DeletionOverdueAt(const Run& run, const Object& deleted) {
  Time due_at = deleted.deletion_due_at;
  for (const RunPod& member : run.pods) due_at = std::max(due_at, member.pod->deletion_due_at);
  return due_at + kDeletionLeeway;
}

// What ended it is the news, unless that was the deletion itself.
bool FailedBeforeItsDeletion(const Run& run, const Object& deleted) {
  const bool was_taken_down = deleted.TrueCondition("DisruptionTarget") != nullptr;
  return run.lifecycle == Lifecycle::kFailed &&
         (was_taken_down || (IsSet(run.completed_at) && run.completed_at + 1min < deleted.deletion_due_at));
}

Lifecycle OfOpenRun(const Run& run, const Tally& tally, const Snapshot& snapshot, Time& holds_until) {
  if (run.suspended && tally.running == 0) return Lifecycle::kWaiting;
  if (FindStalledRollout(run) != nullptr) return Lifecycle::kFailed;
  if (tally.failing > 0) return ReplacementsAreRefused(run, snapshot) ? Lifecycle::kWaiting : Lifecycle::kFailed;
  if (run.suspended && !KindOf(run).runs_while_suspended) return Lifecycle::kWaiting;

  const std::optional<OwnTrouble> own = tally.unbound > 0 ? std::nullopt : FindOwnTrouble(run, snapshot.now());
  if (HasUnseenPods(run, snapshot) && (!own || own->lifecycle != Lifecycle::kFailed)) return ByOwnCounts(run);
  if (own) {
    holds_until = own->until;
    return own->lifecycle;
  }
  const Time unready_at = UnreadyTooLongAt(run);
  if (IsSet(unready_at) && unready_at <= snapshot.now()) return Lifecycle::kFailed;
  holds_until = unready_at;
  const bool lacks_pods = tally.starting + tally.running < run.pods_wanted && !AwaitsLeader(run);
  if (tally.unbound > 0 || lacks_pods || CannotCreatePods(run)) return Lifecycle::kWaiting;
  if (tally.starting > 0) return Lifecycle::kPlaced;
  if (tally.running > 0) return Lifecycle::kActive;
  // Between two steps, or about to be marked as done.
  const bool is_queued = std::ranges::any_of(run.workloads, &Workload::is_pending);
  const Owner* root = As<Owner>(run.root.get());
  const bool has_begun = tally.succeeded > 0 || (root != nullptr && (root->succeeded > 0 || root->phase == "Running"));
  return has_begun && !is_queued ? Lifecycle::kActive : Lifecycle::kWaiting;
}

}  // namespace

void ReadOutcome(Run& run) {
  const Ending ending = EndingOfRoot(run);
  End(run, ending.outcome == Outcome::kOpen ? Deactivation(run) : ending);
  const Owner* root = As<Owner>(run.root.get());
  run.suspended = root != nullptr && root->suspended;
}

const Owner* FindStalledRollout(const Run& run) {
  for (const OwnerPtr& owner : run.owners) {
    if (owner->TrueCondition("RolloutFailed") != nullptr) return owner.get();
    const Condition* progress = owner->FindCondition("Progressing");
    if (progress != nullptr && progress->reason == "ProgressDeadlineExceeded" &&
        owner->observed_generation >= owner->generation && !NamesOlderRevision(run, progress->message)) {
      return owner.get();
    }
  }
  return nullptr;
}

bool IsRoutine(std::string_view message) {
  // The last two are JobSet's webhook, which holds a Job's other pods back until its first has a node.
  constexpr std::string_view kRoutine[] = {"the object has been modified", "already exists", "follower pod",
                                           "leader pod not yet scheduled"};
  return std::ranges::any_of(kRoutine, [&](std::string_view words) { return Contains(message, words); });
}

const Event* FindRefusalToCreate(const Run& run, const Snapshot& snapshot) {
  Time newest_pod_at;
  for (const RunPod& member : run.pods) newest_pod_at = std::max(newest_pod_at, member.pod->created_at);
  const Event* refusal = nullptr;
  for (const OwnerPtr& owner : run.owners) {
    for (const Event* event : snapshot.EventsOf(*owner)) {
      const std::string_view reason = event->reason;
      const bool is_refusal = reason.starts_with("FailedCreate") || reason.starts_with("FailedToCreate") ||
                              reason.ends_with("CreationFailed") || Contains(event->message, "\" is forbidden: ");
      if (is_refusal && event->last_at >= newest_pod_at && !IsRoutine(event->message) &&
          (refusal == nullptr || event->last_at > refusal->last_at)) {
        refusal = event;
      }
    }
  }
  return refusal;
}

bool HasUnseenPods(const Run& run, const Snapshot& snapshot) {
  if (!run.pods.empty()) return HasOnlyPlaceholders(run);
  return IsDelegated(run) || !snapshot.WasRead(Kind::kPod, run.ns, run.system);
}

const Object* FindOverdueDeletion(const Run& run, Time now) {
  const Object* deleted = FindDeleted(run);
  return deleted != nullptr && DeletionOverdueAt(run, *deleted) <= now ? deleted : nullptr;
}

const RunPod* FindLongUnready(const Run& run, Time now) {
  const Time at = UnreadyTooLongAt(run);
  if (!IsSet(at) || at > now) return nullptr;
  return &*std::ranges::find_if(run.pods, [](const RunPod& member) {
    return member.is_current && member.health == PodHealth::kRunning && !member.pod->is_deleting();
  });
}

Time DecideLifecycle(Run& run, const Snapshot& snapshot) {
  CountRefusedChildren(run, snapshot);
  const Time loop_ends_at = KeepLastFailureOfLoop(run, snapshot.now());
  const Tally tally = TallyCurrentPods(run);
  if (run.outcome == Outcome::kOpen) End(run, EndingOfPods(run, tally));
  Time holds_until;
  if (run.outcome == Outcome::kOpen) {
    run.lifecycle = OfOpenRun(run, tally, snapshot, holds_until);
    holds_until = EarlierOf(holds_until, loop_ends_at);
  } else {
    run.lifecycle = run.outcome == Outcome::kFailed ? Lifecycle::kFailed : Lifecycle::kEnded;
  }
  // Nothing replaces a bare pod.
  run.final = run.outcome != Outcome::kOpen || std::ranges::any_of(run.pods, [&](const RunPod& member) {
                return member.pod == run.root && (member.health == PodHealth::kFailed ||
                                                  (member.health == PodHealth::kLost && member.pod->is_deleting()));
              });
  const Object* deleted = FindDeleted(run);
  if (deleted == nullptr || FailedBeforeItsDeletion(run, *deleted)) return holds_until;
  if (const Time at = DeletionOverdueAt(run, *deleted); at > snapshot.now()) return EarlierOf(holds_until, at);
  if (run.outcome != Outcome::kSucceeded) End(run, {Outcome::kStopped, deleted->deletion_due_at});
  run.lifecycle = Lifecycle::kEnded;
  run.final = true;
  return {};
}

}  // namespace runlens
