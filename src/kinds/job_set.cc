#include <algorithm>
#include <utility>
#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

OwnerTable JobSetSpecFields() {
  const auto job_spec = Fields<RoleDraft>(Read<&RoleDraft::width>("parallelism"),        //
                                          Read<&RoleDraft::completions>("completions"),  //
                                          RoleTemplate());
  const auto job = Fields<RoleDraft>(Read<&RoleDraft::name>("name"),          //
                                     Read<&RoleDraft::replicas>("replicas"),  //
                                     Nest("template", Fields<RoleDraft>(Nest("spec", job_spec))));
  return Fields<OwnerDraft>(Nest<&OwnerDraft::roles>("replicatedJobs", job));
}

namespace {

ObjectSchema JobSetSchema() {
  const auto status = Fields<OwnerDraft>(Conditions(),                          //
                                         Read<&Owner::phase>("terminalState"),  //
                                         Read<&Owner::restarts>("restarts"),    //
                                         Nest<&OwnerDraft::counts>("replicatedJobsStatus", CountFields()));
  return OwnerSchema<FinishCountedRoles>(JobSetSpecFields() + ControlFields(), status);
}

// What a TrainJob does not say is in its runtime, and shows in its JobSet.
bool FinishTrainJob(OwnerDraft& job, Reading& reading) {
  RoleDraft& nodes = job.main;
  Container trainer = std::exchange(nodes.pod.spec.pod_level, {});
  if (nodes.replicas || !trainer.requests.empty() || !trainer.limits.empty()) {
    nodes.name = trainer.name = "node";
    nodes.width = std::exchange(nodes.replicas, std::nullopt).value_or(1);
    nodes.pod.spec.containers.push_back(std::move(trainer));
    job.roles.push_back(nodes);
  }
  if (!job.counts.empty()) {
    ChildTemplate& set = job.children.emplace_back() = {.group = "jobset.x-k8s.io", .type = "JobSet", .name = job.name};
    for (const RoleCounts& counts : job.counts) set.roles.push_back(counts.name);
  }
  return FinishCountedRoles(job, reading);
}

ObjectSchema TrainJobSchema() {
  const auto trainer = Fields<RoleDraft>(
      Read<&RoleDraft::replicas>("numNodes"),
      Read<&RoleDraft::pod, &PodTemplateDraft::spec, &PodSpecDraft::pod_level, &Container::image>("image"),
      Nest<&RoleDraft::pod, &PodTemplateDraft::spec, &PodSpecDraft::pod_level>("resourcesPerNode", ResourceFields()));
  const auto status = Fields<OwnerDraft>(Conditions(), Nest<&OwnerDraft::counts>("jobsStatus", CountFields()));
  return OwnerSchema<FinishTrainJob>(Fields<OwnerDraft>(Nest<&OwnerDraft::main>("trainer", trainer)) + ControlFields(),
                                     status);
}

Ending ByConditionOrPhase(const Owner& owner) {
  const Ending ending = ByCondition(owner);
  return ending.outcome == Run::Outcome::kOpen ? ByPhase(owner) : ending;
}

RoleAndRank InJobSet(const Pod& pod, const Run& run) {
  RoleAndRank place{pod.labels.Get("jobset.sigs.k8s.io/replicatedjob-name"), CompletionIndex(pod)};
  const std::int64_t job_index = IndexAt(pod, "jobset.sigs.k8s.io/job-index").value_or(0);
  if (job_index == 0 || pod.owner() == nullptr) return place;
  const auto job = std::ranges::find(run.owners, pod.owner()->uid, &Owner::uid);
  const std::int64_t pods_in_job = job == run.owners.end() ? 1 : (*job)->completions.value_or(1);
  if (place.rank || pods_in_job == 1) place.rank = (job_index * pods_in_job) + place.rank.value_or(0);
  return place;
}

constexpr std::size_t kMaxIndexDigits = 5;

// Its Jobs are "<name>-<role>-<n>". Only in the first of each role is an index a rank, whatever their size.
void OfJobSet(const PodMaker& set, PodNaming& naming) {
  for (const Text& role : set.roles) {
    const NameShape start = set.name + "-" + role.view() + "-";
    const NameShape any_job = start + NameShape::Of("[0-9]", 1, kMaxIndexDigits);
    OfJob({.name = start + "0", .is_indexed = true, .role = role.str()}, naming);
    OfJob({.name = any_job, .is_indexed = true, .first_rank = -1, .role = role.str()}, naming);
    OfJob({.name = any_job, .role = role.str()}, naming);
  }
}

// Its JobSet has its name, and the roles of its runtime. These are those of the runtimes that Kubeflow ships.
void OfTrainJob(const PodMaker& job, PodNaming& naming) {
  OfJobSet({job.name, {"node", "launcher", "dataset-initializer", "model-initializer"}}, naming);
  Doubt(naming, NamesKnown::kUsual);
}

}  // namespace

std::vector<RunKind> JobSetKinds() {
  return {{.group = "jobset.x-k8s.io",
           .name = "JobSet",
           .short_name = "js",
           .plural = "jobsets",
           .versions = {"v1alpha2"},
           .schema = JobSetSchema,
           .wants = Wants::kItsChildren,
           .ending = ByConditionOrPhase,
           .trouble = KeepsRestarting,
           .pod_label = "jobset.sigs.k8s.io/replicatedjob-name",
           .rank = InJobSet,
           .name_pods = OfJobSet},
          {.group = "trainer.kubeflow.org",
           .name = "TrainJob",
           .plural = "trainjobs",
           .versions = {"v1alpha1"},
           .schema = TrainJobSchema,
           .wants = Wants::kItsChildren,
           .ending = ByCondition,
           .name_pods = OfTrainJob}};
}

}  // namespace runlens
