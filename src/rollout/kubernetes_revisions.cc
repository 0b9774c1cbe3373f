#include <algorithm>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "inventory/lifecycle.h"
#include "kinds/run_kind.h"
#include "rollout/kubernetes_rollout.h"
#include "rollout/kubernetes_settling.h"
#include "rollout/kubernetes_trouble.h"

namespace runlens {
namespace {

using Stage = Attempt::Stage;

std::string NameOf(std::int64_t number) { return number > 0 ? fmt::format("revision {}", number) : ""; }

std::int64_t FirstNumber(const Revision& revision) {
  return revision.former_numbers.empty() ? revision.number : revision.former_numbers.front();
}

// The highest number below the newest revision's that no revision has: it must have had that one.
std::int64_t MissingNumber(const std::vector<Revision>& revisions) {
  std::int64_t number = revisions.back().number;
  while (number > 0 && std::ranges::count(revisions, number, &Revision::number) > 0) --number;
  return number;
}

// Whether the newest revision is an older template than `replaced`. To apply a newer one again is no undo.
bool Undoes(const std::vector<Revision>& revisions, const Revision& replaced) {
  const Revision& newest = revisions.back();
  if (!newest.former_numbers.empty()) return FirstNumber(newest) < FirstNumber(replaced);
  if (newest.created_at != replaced.created_at) return newest.created_at < replaced.created_at;
  // Times are in whole seconds. A ControllerRevision that was renumbered leaves a gap.
  return replaced.former_numbers.empty() && replaced.number > 1 && MissingNumber(revisions) == replaced.number - 1;
}

std::vector<std::string> ChangedFields(const Revision& before, const Revision& after) {
  std::vector<std::string> changes;
  for (const auto& [path, hash] : after.fields) {
    const auto old = before.fields.find(path);
    if (old == before.fields.end() || old->second != hash) changes.push_back(path);
  }
  for (const auto& [path, hash] : before.fields) {
    if (!after.fields.contains(path)) changes.push_back(path);
  }
  return changes;
}

bool IsComplete(const Owner& owner, const RevisionHistory& history) {
  const std::int64_t wanted = CountPods(owner.pod_sets);
  const bool has_surplus =
      !KindOf(owner).runs_on_every_node && owner.active > std::max<std::int64_t>(owner.updated, wanted);
  if (owner.type == "Deployment" && owner.active > owner.updated) return false;
  return owner.updated >= wanted - history.partition && owner.available >= wanted && !has_surplus;
}

// The condition outlives the revision that it is about.
bool HasMissedDeadline(const Run& run, const Revision* revision) {
  const Owner* stalled = FindStalledRollout(run);
  const Condition* progress = stalled == nullptr ? nullptr : stalled->FindCondition("Progressing");
  if (progress == nullptr) return false;
  return revision == nullptr || !Contains(progress->message, "ReplicaSet \"") ||
         Contains(progress->message, fmt::format("\"{}\"", revision->name));
}

// Once a Deployment has been available, if only for a moment, its deadline no longer runs.
bool WasCountedAsDone(const Owner& owner, const Revision* revision) {
  const Condition* progress = owner.FindCondition("Progressing");
  return progress != nullptr && revision != nullptr && progress->reason == "NewReplicaSetAvailable" &&
         Contains(progress->message, fmt::format("\"{}\"", revision->name));
}

// What a person has to do before it can go on.
std::string FindHold(const RunView& view, const RevisionHistory& history, const Revision* revision) {
  const Run& run = view.run;
  const Owner& owner = *As<Owner>(run.root.get());
  if (owner.paused && !view.may_unblock) return "paused until someone who may patch deployments resumes it";
  if (owner.paused) return fmt::format("paused until: kubectl rollout resume deployment/{} -n {}", run.name, run.ns);
  if (history.updates_on_delete && owner.updated < CountPods(owner.pod_sets)) {
    return "its strategy is OnDelete, so the old pods stay until somebody deletes them";
  }
  if (!KindOf(owner).starts_pods_in_order || revision == nullptr) return "";
  for (const RunPod& member : run.pods) {
    const bool is_stuck = member.health == PodHealth::kCrashing || member.health == PodHealth::kCannotStart;
    if (is_stuck && !member.pod->is_deleting() && !IsOfRevision(*member.pod, *revision)) {
      if (!view.may_unblock)
        return fmt::format(
            "a broken pod of another revision can hold it up until someone who may delete pods deletes {}",
            member.pod->name);
      return fmt::format("a broken pod of another revision can hold it up until: kubectl delete pod {} -n {}",
                         member.pod->name, run.ns);
    }
  }
  return "";
}

Attempt AttemptOfNewest(const RunView& view, const RevisionHistory& history) {
  const Owner& owner = *As<Owner>(view.run.root.get());
  const Revision* revision = history.revisions.empty() ? nullptr : &history.revisions.back();
  Attempt attempt{.version = revision == nullptr ? "" : NameOf(revision->number),
                  .stage = Stage::kUnderWay,
                  .wanted = CountPods(owner.pod_sets)};
  attempt.plan = Count(attempt.wanted, "pod");
  attempt.done = std::ranges::count_if(view.run.pods, [&](const RunPod& member) {
    return member.pod->is_ready() && !member.pod->is_deleting() &&
           (revision == nullptr || IsOfRevision(*member.pod, *revision));
  });
  attempt.trouble = FindTrouble(view, revision, false);
  const bool is_broken = IsBroken(attempt);
  if (attempt.wanted == 0 && KindOf(owner).runs_on_every_node) {
    attempt.stage = Stage::kFailed;
    attempt.trouble = {.cause = Cause::kNodeSelectorUnmatched, .key = "no node", .what = "no node suits it"};
  } else if (attempt.wanted == 0) {
    attempt.stage = Stage::kCancelled;
    attempt.ending = "it is scaled to zero, so nothing runs";
  } else if (is_broken && (WasCountedAsDone(owner, revision) || view.settling.Holds(attempt))) {
    attempt.FailAfterComingUp();
  } else if (!is_broken && IsComplete(owner, history)) {
    attempt.stage = Stage::kSucceeded;
    attempt.done = attempt.wanted;
  } else if (HasMissedDeadline(view.run, revision)) {
    attempt.stage = Stage::kFailed;
    attempt.ending = "not healthy by the progress deadline";
  } else {
    if (attempt.trouble && attempt.trouble->cause == Cause::kDeadlineExceeded) attempt.trouble.reset();
    attempt.waits_for = FindHold(view, history, revision);
    if (!attempt.waits_for.empty()) attempt.milestones.push_back(attempt.waits_for);
  }
  view.settling.Hold(FindUnproven(view.run, revision, attempt.stage == Stage::kSucceeded), attempt);
  return attempt;
}

std::string Aftermath(const Run& run, const RevisionHistory& history, const Attempt& attempt) {
  if (attempt.stage == Stage::kSucceeded && As<Owner>(run.root.get())->updated < attempt.wanted) {
    return fmt::format("Its partition of {} keeps some pods on an older revision", history.partition);
  }
  if (attempt.stage != Stage::kFailed) return "";
  std::int64_t ready = 0;
  std::vector<std::string> versions;
  for (const Revision& revision : history.revisions) {
    const std::int64_t count = std::ranges::count_if(run.pods, [&](const RunPod& member) {
      return member.health == PodHealth::kRunning && member.pod->is_ready() && !member.pod->is_deleting() &&
             IsOfRevision(*member.pod, revision);
    });
    ready += count;
    if (count > 0) versions.push_back(NameOf(revision.number));
  }
  if (ready == 0) return history.revisions.empty() ? "" : "Nothing runs";
  return fmt::format("{} of {} still {}, on {}", ready, attempt.wanted, ready == 1 ? "runs" : "run",
                     ListInWords(versions));
}

// The attempt of a revision that is no longer the newest.
Attempt Overtaken(const RunView& view, const Revision& revision, Stage stage, std::string ending) {
  Attempt attempt{.version = NameOf(revision.number), .stage = stage, .ending = std::move(ending)};
  const std::optional<Trouble> trouble = FindTrouble(view, &revision, false);
  attempt.trouble = trouble && !trouble->culprit.empty() ? trouble : TroubleInEvents(view, revision);
  return attempt;
}

}  // namespace

std::optional<Permission> PermissionToUnblock(const Run& run) {
  const Owner* owner = As<Owner>(run.root.get());
  if (owner == nullptr) return std::nullopt;
  if (owner->paused)
    return Permission{
        .verb = "patch", .group = "apps", .resource = "deployments", .ns = run.ns.str(), .name = run.name.str()};
  if (KindOf(*owner).starts_pods_in_order) return Permission{.verb = "delete", .resource = "pods", .ns = run.ns.str()};
  return std::nullopt;
}

bool HasRevisions(const Run& run) {
  const Owner* owner = As<Owner>(run.root.get());
  return owner != nullptr && owner->group == "apps" && !KindOf(*owner).is_revision;
}

RevisionHistory RevisionsIn(const Run& run) {
  RevisionHistory history;
  for (const OwnerPtr& owner : run.owners) {
    const auto number = ParseInteger(owner->annotations.Get(kRevisionAnnotation));
    if (!KindOf(*owner).is_revision || !number) continue;
    history.revisions.push_back(
        {.number = *number,
         .former_numbers = ParseFormerNumbers(owner->annotations.Get(kRevisionHistoryAnnotation)),
         .name = owner->name.str(),
         .created_at = owner->created_at});
  }
  std::ranges::sort(history.revisions, {}, &Revision::number);
  return history;
}

Rollout RevisionTracker::Look(const RunView& view, const RevisionHistory& history) {
  const Run& run = view.run;
  const Owner& owner = *As<Owner>(run.root.get());
  const std::vector<Revision>& revisions = history.revisions;
  Rollout rollout{.run_id = run.id, .name = run.name.str()};
  if (owner.observed_generation < owner.generation) {
    rollout.attempt.waits_for = "its controller has not seen the latest change";
    return rollout;
  }
  if (!target_ && !revisions.empty()) {
    const bool is_undo = revisions.size() > 1 && Undoes(revisions, revisions.rbegin()[1]);
    target_ = revisions.rbegin()[is_undo ? 1 : 0];
  }
  const Attempt newest = AttemptOfNewest(view, history);
  rollout.aftermath = Aftermath(run, history, newest);
  if (!target_ || revisions.empty() || revisions.back().number == target_->number) {
    rollout.attempt = newest;
    if (revisions.size() > 1) rollout.changes = ChangedFields(revisions.rbegin()[1], revisions.back());
  } else if (const Revision& copy = revisions.back(); Undoes(revisions, *target_)) {
    rollout.attempt = Overtaken(view, *target_, Stage::kFailed, "somebody rolled it back");
    rollout.revert = {NameOf(copy.former_numbers.empty() ? MissingNumber(revisions) : copy.former_numbers.back()),
                      newest};
    rollout.changes = ChangedFields(copy, *target_);
  } else {
    rollout.attempt = Overtaken(view, *target_, Stage::kCancelled, "superseded by " + newest.version);
    rollout.aftermath.clear();
  }
  return rollout;
}

}  // namespace runlens
