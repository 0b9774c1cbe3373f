#include <fmt/core.h>
#include <algorithm>
#include "base/text/strings.h"
#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

namespace {

bool IsStepWorthKeeping(const PartStatus& step) {
  if (step.type == "Lock") return !step.name.empty();
  if (step.type == "Suspend") return step.phase == "Running";
  // Any kind of step can wait for a lock.
  return !step.message.empty() &&
         (step.phase == "Pending" || (step.type == "Pod" && (step.phase == "Failed" || step.phase == "Error")));
}

bool FinishWorkflow(OwnerDraft& workflow, Reading& reading) {
  KeepParts(workflow, IsStepWorthKeeping);
  return FinishRoles(workflow, reading);
}

// It stays Running while a step waits for a person, for a lock, or while its pod is refused.
std::optional<OwnTrouble> StepIsHeldUp(const Owner& workflow, const Run& run, Time /*now*/) {
  const bool is_idle = std::ranges::all_of(run.pods, [](const RunPod& member) { return member.pod->is_finished(); });
  const auto lock = std::ranges::find(workflow.parts, Text("Lock"), &PartStatus::type);
  if (lock != workflow.parts.end() && is_idle) {
    const auto waiting = std::ranges::find(workflow.parts, Text("Pending"), &PartStatus::phase);
    return OwnTrouble{Lifecycle::kWaiting, Cause::kQueued, fmt::format("it waits for a lock that {} holds", lock->name),
                      waiting == workflow.parts.end() ? workflow.message : waiting->message};
  }
  for (const PartStatus& step : workflow.parts) {
    if (step.type == "Suspend" && is_idle)
      return OwnTrouble{Lifecycle::kWaiting, Cause::kSuspendedByUser,
                        fmt::format("step {} is suspended until it is resumed, or its duration ends", step.name)};
    if (step.phase == "Pending" && (is_idle || Contains(step.message, "is forbidden: ")))
      return OwnTrouble{Lifecycle::kWaiting, Cause::kQueued, fmt::format("step {} has no pod", step.name),
                        step.message};
  }
  return std::nullopt;
}

// "child 'train-2210458831' failed": a pod's name ends in the same number. Other steps' failures were tolerated.
const Pod* PodOfFailedChild(const Owner& workflow, const Run& run) {
  const std::string_view child = Before(After(workflow.message, "child '"), "'");
  if (!Contains(child, "-")) return nullptr;
  const auto is_it = [&](const RunPod& member) {
    return member.pod->name.view().ends_with(child.substr(child.rfind('-')));
  };
  const auto found = std::ranges::find_if(run.pods, is_it);
  return found == run.pods.end() ? nullptr : found->pod.get();
}

ObjectSchema WorkflowSchema() {
  const auto step = Fields<PartStatus>(Read<&PartStatus::name>("name"), Read<&PartStatus::type>("type"),
                                       Read<&PartStatus::phase>("phase"), Read<&PartStatus::message>("message"),
                                       Read<&PartStatus::ended_at>("finishedAt"));
  const auto open_step = [](OwnerDraft& workflow, const FieldValue&, Reading&) -> PartStatus& {
    return workflow.all_parts.emplace_back();
  };
  const auto add_holder = [](OwnerDraft& workflow, const FieldValue& value, Reading&) {
    workflow.all_parts.push_back({.name = value.text, .type = "Lock"});
  };
  const auto holders = Fields<OwnerDraft>(Call("holder", 0, Field::Shape::kText, add_holder),
                                          Call("holders", 0, Field::Shape::kText, add_holder).List());
  const auto locks = Fields<OwnerDraft>(Nest("waiting", holders).List());
  const auto status = Fields<OwnerDraft>(
      Conditions(), Nest("synchronization", Fields<OwnerDraft>(Nest("mutex", locks), Nest("semaphore", locks))),  //
      Read<&Owner::phase>("phase"),                                                                               //
      Read<&Owner::message>("message"),                                                                           //
      Read<&Owner::started_at>("startedAt"),                                                                      //
      Read<&Owner::completed_at>("finishedAt"), Enter("nodes", 0, step, open_step).Map());
  return OwnerSchema<FinishWorkflow>(ControlFields(), status);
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
           .trouble = StepIsHeldUp,
           .blamed_pod = PodOfFailedChild,
           .after_eviction = AfterEvictionFromWorkflow,
           .name_pods = OfWorkflow,
           .runs_while_suspended = true}};
}

}  // namespace runlens
