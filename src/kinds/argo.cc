#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

namespace {

ObjectSchema WorkflowSchema() {
  const auto status = Fields<OwnerDraft>(Conditions(),                           //
                                         Read<&Owner::phase>("phase"),           //
                                         Read<&Owner::message>("message"),       //
                                         Read<&Owner::started_at>("startedAt"),  //
                                         Read<&Owner::completed_at>("finishedAt"));
  return OwnerSchema<FinishRoles>(ControlFields(), status);
}

AfterEviction AfterEvictionFromWorkflow(const Eviction& /*eviction*/) {
  return {AfterEviction::Outcome::kFails, "its step would fail, unless it has a retryStrategy"};
}

// "<name>-<template>-<hash of the step>". Argo's limit of 253 characters is out of reach.
void OfWorkflow(const PodMaker& workflow, PodNaming& naming) {
  naming.patterns.push_back({workflow.name.Regex() + "(?:(?:-[a-z0-9-]+)?-[0-9]{6,10}(?:-agent)?)?"});
}

}  // namespace

std::vector<RunKind> ArgoKinds() {
  return {{.group = "argoproj.io",
           .name = "Workflow",
           .short_name = "wf",
           .plural = "workflows",
           .versions = {"v1alpha1"},
           .schema = WorkflowSchema,
           .wants = Wants::kItsChildren,
           .ending = ByPhase,
           .after_eviction = AfterEvictionFromWorkflow,
           .name_pods = OfWorkflow,
           .runs_while_suspended = true}};
}

}  // namespace runlens
