#include "rollout/kubernetes_foothold.h"

#include <algorithm>

#include "diagnose/diagnoser.h"
#include "diagnose/words.h"

namespace runlens {
namespace {

struct Removal {
  std::string_view reason;  // Of the condition DisruptionTarget.
  std::string_view what;
};

constexpr Removal kRemovals[] = {
    {"PreemptionByScheduler", "preempted by the scheduler"},
    {"EvictionByEvictionAPI", "evicted, as a drain or an autoscaler does"},
    {"DeletionByTaintManager", "evicted by a NoExecute taint"},
};

std::optional<Loss> LossOfNode(const RunPod& member) {
  const Pod& pod = *member.pod;
  const Condition* disruption = pod.TrueCondition("DisruptionTarget");
  if (disruption == nullptr || pod.node.empty() || (!pod.is_deleting() && !pod.is_finished())) return std::nullopt;
  const auto* row = std::ranges::find(kRemovals, disruption->reason.view(), &Removal::reason);
  // A drain also clears away pods that have ended.
  const bool had_ended = pod.is_finished() && pod.last_exit_at() < disruption->changed_at;
  if (row == std::end(kRemovals) || had_ended) return std::nullopt;
  return Loss{pod.uid.str(), Cause::kDisrupted, fmt::format("pod {} on {}: {}", pod.name, pod.node, row->what)};
}

Loss LossOfQuota(const RunView& view, const Workload& workload, const Condition& evicted) {
  // Its pods run on for a moment, and the verdict on a run that is active does not say who took its quota.
  Run waiting = view.run;
  waiting.lifecycle = Lifecycle::kWaiting;
  const Verdict verdict = Diagnoser(view.snapshot).Brief(waiting);
  const Cause cause = evicted.reason == "Preempted" ? Cause::kPreempted : Cause::kEvicted;
  return {.id = fmt::format("{} {} {}", workload.uid, evicted.reason, ToUnixSeconds(evicted.changed_at)),
          .cause = cause,
          .what = verdict.cause == cause
                      ? verdict.reason.ToString()
                      : "evicted by Kueue: " + Cite(evicted.message.empty() ? evicted.reason : evicted.message),
          .is_of_whole_run = view.run.workloads.size() == 1};
}

}  // namespace

Foothold FootholdOf(const RunView& view) {
  const Run& run = view.run;
  Foothold foothold;
  bool is_evicted = false;
  for (const WorkloadPtr& workload : run.workloads) {
    const Condition* evicted = workload->is_finished() ? nullptr : workload->TrueCondition("Evicted");
    // One verdict speaks for all its Workloads.
    if (evicted != nullptr && !is_evicted) foothold.losses.push_back(LossOfQuota(view, *workload, *evicted));
    is_evicted = is_evicted || evicted != nullptr;
    if (workload->is_pending()) {
      foothold.in_queue = fmt::format("queued in {}", workload->local_queue);
    } else if (workload->is_admitted() && evicted == nullptr && foothold.in_queue.empty()) {
      foothold.in_queue = fmt::format("admitted by queue {}", workload->cluster_queue);
    }
  }
  for (const RunPod& member : run.pods) {
    if (std::optional<Loss> loss = LossOfNode(member)) foothold.losses.push_back(*std::move(loss));
  }
  const bool is_leaving = std::ranges::any_of(run.pods, [](const RunPod& member) {
    return member.is_current && member.pod->is_deleting() && !member.pod->is_finished();
  });
  foothold.is_placed =
      !is_evicted && !is_leaving && (run.lifecycle == Lifecycle::kPlaced || run.lifecycle == Lifecycle::kActive);
  foothold.is_running = foothold.is_placed && run.lifecycle == Lifecycle::kActive &&
                        std::ranges::count(run.pods, PodHealth::kRunning, &RunPod::health) > 0;
  const Owner* root = As<Owner>(run.root.get());
  const std::int64_t width = std::max<std::int64_t>(run.pods_wanted, 1);
  foothold.retries = root == nullptr ? 0 : (root->failed + width - 1) / width;
  return foothold;
}

}  // namespace runlens
