#include <algorithm>
#include <utility>
#include "kinds/common.h"
#include "kinds/families.h"
#include "kinds/training_runtime.h"
#include "model/pod_policy.h"

namespace runlens {

namespace {

// `more` is what else to read of each Job's template.
Table<RoleDraft> ReplicatedJobFields(Table<RoleDraft> more = {Message::Create({})}) {
  const auto job_spec = Fields<RoleDraft>(Read<&RoleDraft::width>("parallelism"),        //
                                          Read<&RoleDraft::completions>("completions"),  //
                                          RoleTemplate());
  return Fields<RoleDraft>(Read<&RoleDraft::name>("name"),          //
                           Read<&RoleDraft::replicas>("replicas"),  //
                           Nest("template", Fields<RoleDraft>(Nest("spec", job_spec)) + more));
}

struct RuntimeDraft : TrainingRuntime {
  std::vector<RoleDraft> jobs;
};

bool FinishTrainingRuntime(RuntimeDraft& runtime, Reading& reading) {
  for (const RoleDraft& job : runtime.jobs) {
    const PodTemplate& role = runtime.roles.emplace_back(FinishTemplate(job, reading));
    if (job.step == "trainer") runtime.trainer_role = role.set.name;
  }
  return true;
}

}  // namespace

OwnerTable JobSetSpecFields() {
  return Fields<OwnerDraft>(Nest<&OwnerDraft::roles>("replicatedJobs", ReplicatedJobFields()));
}

ObjectSchema TrainingRuntimeSchema() {
  const auto is_step = [](std::string_view key) { return key == "trainer.kubeflow.org/trainjob-ancestor-step"; };
  const auto store_step = [](RoleDraft& job, const FieldValue& value, Reading&) { job.step = value.text; };
  const auto labels = Fields<RoleDraft>(Call("labels", 0, Field::Shape::kText, store_step).OnlyKeys(is_step));
  const auto jobs = Fields<RuntimeDraft>(
      Nest<&RuntimeDraft::jobs>("replicatedJobs", ReplicatedJobFields(Fields<RoleDraft>(Nest("metadata", labels)))));
  const auto open_mpi = [](RuntimeDraft& runtime, const FieldValue&, Reading&) -> RuntimeDraft& {
    runtime.uses_mpi = true;
    return runtime;
  };
  const auto mpi = Fields<RuntimeDraft>(Read<&TrainingRuntime::launcher_is_node>("runLauncherAsNode"));
  const auto policy = Fields<RuntimeDraft>(Read<&TrainingRuntime::nodes>("numNodes"), Enter("mpi", 0, mpi, open_mpi));
  const auto spec =
      Fields<RuntimeDraft>(Nest("mlPolicy", policy), Nest("template", Fields<RuntimeDraft>(Nest("spec", jobs))));
  return SchemaOf<TrainingRuntime, FinishTrainingRuntime>(Fields<RuntimeDraft>(Metadata(), Nest("spec", spec)));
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

ManifestForm JobSetManifest() { return {InSpec(JobSetSpecFields() + ControlFields()), AddRoles}; }

// Each release of Kubeflow Trainer has had its own way to change the pods of a runtime.
OwnerTable RuntimePatchFields() {
  const auto targets = Fields<RoleDraft>(Nest<&RoleDraft::targets>("targetJobs", NameFields()));
  const auto of_template =
      targets + Fields<RoleDraft>(Nest<&RoleDraft::pod, &PodTemplateDraft::spec>("spec", PodSpecFields()));
  const auto of_spec =
      targets +
      Fields<RoleDraft>(
          Read<&RoleDraft::pod, &PodTemplateDraft::spec, &PodSpec::node_selector>("nodeSelector"),
          Nest<&RoleDraft::pod, &PodTemplateDraft::spec, &PodSpec::tolerations>("tolerations", TolerationFields()));
  const auto of_runtime =
      Fields<OwnerDraft>(Nest("trainingRuntimeSpec", Fields<OwnerDraft>(Nest("template", InSpec(JobSetSpecFields())))));
  return Fields<OwnerDraft>(Nest<&OwnerDraft::roles>("podSpecOverrides", of_spec),
                            Nest<&OwnerDraft::roles>("podTemplateOverrides", of_template),
                            Nest("runtimePatches", of_runtime).List());
}

void AddTrainerRequest(OwnerDraft& job, RunManifest& manifest, Reading& reading) {
  TrainerRequest& trainer = manifest.trainer.emplace(job.trainer);
  if (trainer.runtime.empty()) reading.Complain("runtimeRef.name", "is missing");
  for (RoleDraft& patch : job.roles) {
    for (const Text& role : patch.targets.empty() ? std::vector{patch.name} : patch.targets) {
      patch.name = role;
      trainer.patches.push_back(FinishTemplate(patch, reading));
    }
  }
}

ManifestForm TrainJobManifest() {
  const auto runtime = Fields<TrainerRequest>(Read<&TrainerRequest::runtime>("name"),  //
                                              Read<&TrainerRequest::runtime_kind>("kind"));
  const auto trainer = Fields<TrainerRequest>(Read<&TrainerRequest::nodes>("numNodes"),
                                              Nest<&TrainerRequest::per_node>("resourcesPerNode", ResourceFields()));
  const auto spec = Fields<OwnerDraft>(Nest<&OwnerDraft::trainer>("runtimeRef", runtime),
                                       Nest<&OwnerDraft::trainer>("trainer", trainer));
  return {InSpec(spec + RuntimePatchFields() + ControlFields()), AddTrainerRequest};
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
  KnowAtBest(naming, NamesKnown::kUsual);
}

}  // namespace

std::vector<RunKind> JobSetKinds() {
  return {{.group = "jobset.x-k8s.io",
           .name = "JobSet",
           .short_name = "js",
           .plural = "jobsets",
           .versions = {"v1alpha2"},
           .schema = JobSetSchema,
           .manifest = JobSetManifest,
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
           .manifest = TrainJobManifest,
           .wants = Wants::kItsChildren,
           .ending = ByCondition,
           .name_pods = OfTrainJob}};
}

}  // namespace runlens
