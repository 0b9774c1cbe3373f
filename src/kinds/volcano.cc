#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

namespace {

// Its conditions have no type: they are a log of its phases.
ObjectSchema VolcanoJobSchema() {
  const auto task =
      Fields<RoleDraft>(Read<&RoleDraft::name>("name"), Read<&RoleDraft::replicas>("replicas"), RoleTemplate());
  const auto state =
      Fields<OwnerDraft>(Read<&Owner::phase>("phase"), Read<&Owner::reason>("reason"), Read<&Owner::message>("message"),
                         Read<&Owner::completed_at>("lastTransitionTime"));
  return OwnerSchema<FinishRoles>(
      Fields<OwnerDraft>(Nest<&OwnerDraft::roles>("tasks", task), Read<&Owner::gang_queue>("queue")),
      Fields<OwnerDraft>(Nest("state", state), Read<&Owner::restarts>("retryCount"),
                         Read<&Owner::succeeded>("succeeded"), Read<&Owner::failed>("failed")));
}

Ending EndingOfVolcanoJob(const Owner& job) {
  return job.phase == "Aborted" || job.phase == "Terminated" ? Ending{Run::Outcome::kStopped} : ByPhase(job);
}

RoleAndRank InVolcanoTask(const Pod& pod, const Run& /*run*/) {
  return {pod.labels.Get("volcano.sh/task-spec"), IndexAt(pod, "volcano.sh/task-index")};
}

void OfVolcanoJob(const PodMaker& job, PodNaming& naming) {
  if (job.roles.empty()) KnowAtBest(naming, NamesKnown::kSome);
  for (const Text& task : job.roles)
    naming.patterns.push_back({(job.name + "-" + task.view()).Regex() + "-([0-9]+)", task.str()});
}

}  // namespace

std::vector<RunKind> VolcanoKinds() {
  return {{.group = "batch.volcano.sh",
           .name = "Job",
           .plural = "jobs",
           .versions = {"v1alpha1"},
           .schema = VolcanoJobSchema,
           .wants = Wants::kEachOnce,
           .ending = EndingOfVolcanoJob,
           .trouble = KeepsRestarting,
           .pod_label = "volcano.sh/task-spec",
           .rank = InVolcanoTask,
           .name_pods = OfVolcanoJob}};
}

}  // namespace runlens
