#include "inventory/run_kinds.h"

#include <algorithm>
#include <initializer_list>

namespace runlens {
namespace {

using Ending = RunKind::Ending;
using Outcome = Run::Outcome;
using Wants = RunKind::Wants;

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
    return {Outcome::kFailed, failed->changed_at};
  }
  return succeeded == nullptr ? Ending{} : Ending{Outcome::kSucceeded, succeeded->changed_at};
}

Ending ByPhase(const Owner& owner) {
  if (owner.phase == "Succeeded" || owner.phase == "Completed") return {Outcome::kSucceeded};
  if (owner.phase != "Failed" && owner.phase != "Error") return {};
  // Argo files a workflow that a user stopped under Failed.
  return {owner.message.view().starts_with("Stopped with strategy") ? Outcome::kStopped : Outcome::kFailed};
}

Ending ByConditionOrPhase(const Owner& owner) {
  const Ending ending = ByCondition(owner);
  return ending.outcome == Outcome::kOpen ? ByPhase(owner) : ending;
}

// "Complete" says only that the Ray job is over.
Ending OfRayJob(const Owner& owner) {
  if (owner.phase == "Failed" || owner.phase == "ValidationFailed") return {Outcome::kFailed};
  if (owner.phase != "Complete") return {};
  if (owner.result == "STOPPED") return {Outcome::kStopped};
  return {owner.result == "SUCCEEDED" ? Outcome::kSucceeded : Outcome::kFailed};
}

Ending WhenScaledToZero(const Owner& owner) {
  return !owner.pod_sets.empty() && CountPods(owner.pod_sets) == 0 ? Ending{Outcome::kStopped} : Ending{};
}

// The source has worked it out from the job's allocations.
Ending OfNomadJob(const Owner& owner) { return owner.phase == "Stopped" ? Ending{Outcome::kStopped} : ByPhase(owner); }

Ending Never(const Owner& /*owner*/) { return {}; }

constexpr RunKind kRunKinds[] = {
    {"batch", "Job", Wants::kCompletions, ByCondition},
    {"apps", "Deployment", Wants::kReplicas, WhenScaledToZero},
    {"apps", "ReplicaSet", Wants::kReplicas, WhenScaledToZero},
    {"apps", "StatefulSet", Wants::kReplicas, WhenScaledToZero},
    {"apps", "DaemonSet", Wants::kReplicas, WhenScaledToZero},
    {"leaderworkerset.x-k8s.io", "LeaderWorkerSet", Wants::kReplicas, WhenScaledToZero},
    {"jobset.x-k8s.io", "JobSet", Wants::kItsChildren, ByConditionOrPhase},
    {"trainer.kubeflow.org", "TrainJob", Wants::kItsChildren, ByCondition},
    {"kubeflow.org", "PyTorchJob", Wants::kEachOnce, ByCondition},
    {"kubeflow.org", "TFJob", Wants::kEachOnce, ByCondition},
    {"kubeflow.org", "XGBoostJob", Wants::kEachOnce, ByCondition},
    {"kubeflow.org", "PaddleJob", Wants::kEachOnce, ByCondition},
    {"kubeflow.org", "JAXJob", Wants::kEachOnce, ByCondition},
    {"kubeflow.org", "MPIJob", Wants::kEachOnce, ByCondition},
    {"ray.io", "RayJob", Wants::kItsChildren, OfRayJob},
    {"ray.io", "RayCluster", Wants::kReplicas, Never},
    {"workload.codeflare.dev", "AppWrapper", Wants::kItsChildren, ByPhase},
    {"argoproj.io", "Workflow", Wants::kItsChildren, ByPhase},
    {"nomadproject.io", "Nomad", Wants::kReplicas, OfNomadJob},
};

}  // namespace

const RunKind* FindRunKind(const Owner& owner) {
  const auto* found = std::ranges::find_if(
      kRunKinds, [&](const RunKind& row) { return owner.type == row.kind && owner.group == row.group; });
  return found == std::end(kRunKinds) ? nullptr : found;
}

std::int64_t CountPods(const std::vector<PodSet>& sets) {
  std::int64_t total = 0;
  for (const PodSet& set : sets) total += std::max(set.min_count.value_or(set.count), 0);
  return total;
}

}  // namespace runlens
