#include <algorithm>

#include "base/wording.h"
#include "inventory/run_kinds.h"
#include "rollout/kubernetes_rollout.h"
#include "rollout/kubernetes_trouble.h"

namespace runlens {
namespace {

using Stage = Attempt::Stage;

constexpr std::int64_t kMostRetriesTold = 3;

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

std::vector<std::string> Milestones(const Run& run) {
  std::vector<std::string> milestones;
  for (const WorkloadPtr& workload : run.workloads) {
    if (workload->is_pending()) milestones.push_back(fmt::format("queued in {}", workload->local_queue));
    if (workload->is_admitted()) milestones.push_back(fmt::format("admitted by queue {}", workload->cluster_queue));
  }
  if (run.lifecycle != Lifecycle::kActive || std::ranges::count(run.pods, PodHealth::kRunning, &RunPod::health) == 0) {
    return milestones;
  }
  const Owner* root = As<Owner>(run.root.get());
  const std::int64_t width = std::max<std::int64_t>(run.pods_wanted, 1);
  const std::int64_t retries = root == nullptr ? 0 : (root->failed + width - 1) / width;
  if (retries == 0) milestones.emplace_back("running");
  if (retries > 0 && retries <= kMostRetriesTold) milestones.push_back(fmt::format("{} try", Ordinal(retries + 1)));
  return milestones;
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
    attempt.milestones = Milestones(run);
    attempt.waits_for = view.verdict.reason.ToString();
  }
  return rollout;
}

}  // namespace runlens
