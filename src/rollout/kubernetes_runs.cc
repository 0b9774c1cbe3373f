#include <algorithm>

#include "base/text/wording.h"
#include "kinds/run_kind.h"
#include "rollout/kubernetes_foothold.h"
#include "rollout/kubernetes_rollout.h"
#include "rollout/kubernetes_settling.h"
#include "rollout/kubernetes_trouble.h"

namespace runlens {
namespace {

using Stage = Attempt::Stage;

bool Serves(const Run& run) {
  const Owner* root = As<Owner>(run.root.get());
  const RunKind* kind = root == nullptr ? nullptr : FindRunKind(*root);
  return kind != nullptr && kind->wants == RunKind::Wants::kReplicas;
}

void CountProgress(const Run& run, bool is_batch, Attempt& attempt) {
  const Owner* root = As<Owner>(run.root.get());
  if (!is_batch) {
    attempt.wanted = run.pods_wanted;
    attempt.done = std::ranges::count_if(run.pods, [](const RunPod& p) { return p.is_current && p.pod->is_ready(); });
  } else if (root != nullptr && root->completions) {
    attempt.wanted = *root->completions;
    attempt.done = root->succeeded;
  }
}

}  // namespace

Rollout RolloutOfRun(const RunView& view) {
  const Run& run = view.run;
  Rollout rollout{.run_id = run.id, .name = run.name.str(), .is_batch = !Serves(run)};
  Attempt& attempt = rollout.attempt;
  attempt.stage = Stage::kUnderWay;
  attempt.plan = run.pods_wanted > 0 ? Count(run.pods_wanted, "pod") : run.kind.str();
  if (run.gpus_requested > 0) attempt.plan += ", " + Count(run.gpus_requested, "GPU");
  CountProgress(run, rollout.is_batch, attempt);
  const bool is_up = !rollout.is_batch && run.lifecycle == Lifecycle::kActive && attempt.done >= attempt.wanted;
  if (run.outcome == Run::Outcome::kSucceeded || is_up) {
    attempt.stage = Stage::kSucceeded;
    // A success policy can end it early, and the controller's count can lag behind its verdict.
    if (attempt.done < attempt.wanted) attempt.wanted = 0;
  } else if (run.lifecycle == Lifecycle::kEnded) {
    attempt.stage = Stage::kCancelled;
    attempt.ending = view.verdict.reason.ToString();
  } else {
    if (run.final) attempt.stage = Stage::kFailed;
    attempt.trouble = FindTrouble(view, nullptr, rollout.is_batch);
    attempt.foothold = FootholdOf(view);
    attempt.waits_for = view.verdict.reason.ToString();
    if (IsBroken(attempt) && view.settling.Holds(attempt)) attempt.FailAfterComingUp();
  }
  if (!rollout.is_batch) view.settling.Hold(FindUnproven(run, nullptr, is_up), attempt);
  return rollout;
}

}  // namespace runlens
