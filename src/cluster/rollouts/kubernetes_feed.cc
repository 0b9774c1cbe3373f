#include <algorithm>
#include <utility>

#include "base/notice.h"
#include "cluster/cluster.h"
#include "cluster/explain.h"
#include "cluster/own_permissions.h"
#include "cluster/read_runs.h"
#include "cluster/rollouts/rollout_feed.h"
#include "diagnose/diagnoser.h"
#include "rollout/kubernetes_rollout.h"
#include "sources/kubernetes/revisions.h"

namespace runlens {
namespace {

constexpr Duration kLeastBetweenLooks = 50ms;
// Pods and their owners come by separate watches, so the pod that failed can be heard of after the verdict.
constexpr Duration kForStragglers = 250ms;

bool BearsOn(const Collection& collection, const Run& run) {
  const bool is_its_kind = collection.kind == Kind::kOwner && NamesKind(collection.resource, run.kind, run.group);
  return collection.system == run.system && (collection.kind == Kind::kPod || is_its_kind);
}

class KubernetesFeed : public RolloutFeed {
 public:
  KubernetesFeed(Cluster& cluster, RunPtr run, Duration settle)
      : cluster_(&cluster),
        run_(std::move(run)),
        settling_(settle),
        subscription_(cluster.Subscribe([this] { doorbell_.Ring(); })) {}

  Result<Rollout> Look(const std::stop_token& stop) override {
    Result<Rollout> rollout = LookOnce(stop);
    const bool is_unexplained = rollout && rollout->attempt.stage == Attempt::Stage::kFailed && !rollout->revert &&
                                (!rollout->attempt.trouble || rollout->attempt.trouble->culprit.empty());
    if (!is_unexplained || !SleepFor(kForStragglers, stop)) return rollout;
    const Result<Rollout> second = LookOnce(stop);
    return second && second->attempt.stage == Attempt::Stage::kFailed ? second : rollout;
  }

  void AwaitChange(Duration longest, const std::stop_token& stop) override {
    if (SleepFor(std::min(longest, kLeastBetweenLooks), stop)) doorbell_.Await(longest, stop);
  }

 private:
  Result<Rollout> LookOnce(const std::stop_token& stop) {
    const Result<bool> exists = Refresh();
    RETURN_IF_ERROR(exists);
    if (!*exists) {
      last_.aftermath.clear();
      Attempt& attempt = last_.revert ? last_.revert->attempt : last_.attempt;
      attempt.stage = Attempt::Stage::kCancelled;
      attempt.ending = "it was deleted";
      last_.run_id = run_->id;
      last_.name = run_->name.str();
      return last_;
    }
    if (HasRevisions(*run_)) RETURN_IF_ERROR(RefreshRevisions(stop));
    const Verdict verdict = Diagnose(stop);
    if (const std::optional<Permission> needs = PermissionToUnblock(*run_); needs && !may_unblock_)
      may_unblock_ = !IsDeniedToOwnUser(*cluster_, *needs, stop);
    const Snapshot snapshot = cluster_->TakeSnapshot();
    settling_.SetTime(snapshot.now());
    const RunView view{*run_, snapshot, verdict, settling_, may_unblock_.value_or(true)};
    Rollout rollout = HasRevisions(*run_) ? tracker_.Look(view, history_) : RolloutOfRun(view);
    if (rollout.attempt.stage != Attempt::Stage::kUnseen) last_ = rollout;
    return rollout;
  }

  // Returns whether the run still exists.
  Result<bool> Refresh() {
    const Snapshot snapshot = cluster_->TakeSnapshot();
    for (const Coverage& coverage : snapshot.coverage()) {
      if (coverage.state == Coverage::State::kStale && BearsOn(coverage.collection, *run_)) {
        return Fail(Code::kUnavailable, "watch {}: {}", coverage.collection.resource, coverage.error.message);
      }
    }
    const auto namesakes = snapshot.RunsNamed(run_->name);
    const auto found = std::ranges::find(namesakes, run_->uid, &Run::uid);
    // What a deleted owner leaves behind is a run for a moment longer.
    if (found == namesakes.end() || (run_->root != nullptr && (*found)->root == nullptr)) return false;
    run_ = *found;
    return run_->final || run_->root == nullptr || !run_->root->is_deleting();
  }

  Result<void> RefreshRevisions(const std::stop_token& stop) {
    const Owner& owner = *As<Owner>(run_->root.get());
    if (cluster_->kubernetes() == nullptr) {
      history_ = RevisionsIn(*run_);
      return {};
    }
    if (owner.observed_generation < owner.generation || owner.generation == history_generation_) return {};
    Result<RevisionHistory> history = ReadRevisions(*cluster_->kubernetes(), owner, stop);
    if (!history) return Wrap(history.error(), "read the revisions of {}", run_->id);
    if (history->revisions.empty() && history_generation_ < 0) {
      Warn(fmt::format("could not read the revisions of {}, so an undo or a newer version will not show", run_->id));
    }
    history_ = *std::move(history);
    history_generation_ = owner.generation;
    return {};
  }

  // Logs are read again only when there can be something new in them.
  Verdict Diagnose(const std::stop_token& stop) {
    Verdict brief = [&] {
      const Snapshot snapshot = cluster_->TakeSnapshot();
      return Diagnoser(snapshot).Brief(*run_);
    }();
    if (run_->lifecycle != Lifecycle::kFailed) return brief;
    std::string key =
        fmt::format("{} {} {}", brief.reason.ToString(), brief.culprit.value_or(Reference()).name, run_->final);
    if (key == explained_key_) return explained_;
    explained_ = ExplainRun(*cluster_, run_, stop).verdict;
    explained_key_ = std::move(key);
    if (!explained_.errors.empty() && !std::exchange(has_warned_, true)) Warn(explained_.errors.front());
    return explained_;
  }

  Cluster* cluster_;
  RunPtr run_;
  Settling settling_;
  RevisionTracker tracker_;
  RevisionHistory history_;
  std::int64_t history_generation_ = -1;
  Rollout last_;
  Verdict explained_;
  std::string explained_key_;
  std::optional<bool> may_unblock_;
  bool has_warned_ = false;
  Doorbell doorbell_;
  Cluster::Subscription subscription_;  // Last, so that it ends before the doorbell.
};

}  // namespace

RolloutFeedPtr FeedOfKubernetesRun(Cluster& cluster, RunPtr run, Duration settle) {
  return std::make_unique<KubernetesFeed>(cluster, std::move(run), settle);
}

}  // namespace runlens
