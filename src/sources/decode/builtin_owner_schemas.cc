#include <algorithm>

#include "base/text/strings.h"
#include "schema/owner_draft.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

constexpr ConditionNumbers kWithoutProbeTime = {.transition = 3, .reason = 4, .message = 5};

bool FinishJob(OwnerDraft& job, Reading& reading) {
  job.completions = job.main.completions;
  job.is_indexed = job.completion_mode == "Indexed";
  for (const FailureRuleDraft& rule : job.failure_rules) {
    const bool is_about_disruption = std::ranges::count(rule.pod_conditions, Text("DisruptionTarget")) > 0;
    if (is_about_disruption && job.on_disruption.empty()) job.on_disruption = rule.action;
  }
  FinishMain(job, reading);
  if (const auto fewest = ParseInteger(job.annotations.Get("kueue.x-k8s.io/job-min-parallelism"))) {
    job.pod_sets.front().min_count = ToInt32(*fewest);
  }
  return true;
}

bool FinishDaemonSet(OwnerDraft& set, Reading& reading) {
  set.main.replicas = set.main.replicas.value_or(0);
  return FinishMain(set, reading);
}

auto MinReady(std::uint32_t number) { return Read<&Owner::min_ready_seconds>("minReadySeconds", number); }

}  // namespace

ObjectSchema JobSchema() {
  const auto status = Fields<OwnerDraft>(Conditions(1),                                    //
                                         Read<&Owner::started_at>("startTime", 2),         //
                                         Read<&Owner::completed_at>("completionTime", 3),  //
                                         Read<&Owner::active>("active", 4),                //
                                         Read<&Owner::succeeded>("succeeded", 5),          //
                                         Read<&Owner::failed>("failed", 6),                //
                                         Read<&Owner::ready>("ready", 9));
  const auto rule = Fields<FailureRuleDraft>(
      Read<&FailureRuleDraft::action>("action", 1),
      Nest<&FailureRuleDraft::pod_conditions>("onPodConditions", 3, Fields<Text>(Read("type", 1))));
  const auto retries = Fields<OwnerDraft>(
      Nest("podFailurePolicy", 11, Fields<OwnerDraft>(Nest<&OwnerDraft::failure_rules>("rules", 1, rule))),
      Read<&Owner::backoff_limit_per_index>("backoffLimitPerIndex", 12));
  return OwnerSchema<FinishJob>(JobSpecFields() + retries, status);
}

ObjectSchema DeploymentSchema() {
  const auto spec = Fields<OwnerDraft>(MainReplicas(1),                    //
                                       MainTemplate("template", 3),        //
                                       MinReady(5),                        //
                                       Read<&Owner::paused>("paused", 7),  //
                                       Read<&Owner::deadline_seconds>("progressDeadlineSeconds", 9));
  const auto status = Fields<OwnerDraft>(
      Read<&Owner::observed_generation>("observedGeneration", 1), Read<&Owner::active>("replicas", 2),  //
      Read<&Owner::updated>("updatedReplicas", 3),                                                      //
      Read<&Owner::available>("availableReplicas", 4),                                                  //
      Conditions(6, {.transition = 7, .reason = 4, .message = 5}), Read<&Owner::ready>("readyReplicas", 7));
  return OwnerSchema<FinishMain>(spec, status);
}

ObjectSchema ReplicaSetSchema() {
  const auto status = Fields<OwnerDraft>(Read<&Owner::active>("replicas", 1),  //
                                         Read<&Owner::observed_generation>("observedGeneration", 3),
                                         Read<&Owner::ready>("readyReplicas", 4),          //
                                         Read<&Owner::available>("availableReplicas", 5),  //
                                         Conditions(6, kWithoutProbeTime));
  return OwnerSchema<FinishMain>(Fields<OwnerDraft>(MainReplicas(1), MainTemplate("template", 3), MinReady(4)), status);
}

ObjectSchema StatefulSetSchema() {
  const auto status = Fields<OwnerDraft>(Read<&Owner::observed_generation>("observedGeneration", 1),
                                         Read<&Owner::active>("replicas", 2),                 //
                                         Read<&Owner::ready>("readyReplicas", 3),             //
                                         Read<&Owner::updated>("updatedReplicas", 5),         //
                                         Read<&Owner::update_revision>("updateRevision", 7),  //
                                         Conditions(10, kWithoutProbeTime),                   //
                                         Read<&Owner::available>("availableReplicas", 11));
  return OwnerSchema<FinishMain>(Fields<OwnerDraft>(MainReplicas(1), MainTemplate("template", 3), MinReady(9)), status);
}

ObjectSchema DaemonSetSchema() {
  const auto status = Fields<OwnerDraft>(Read<&Owner::active>("currentNumberScheduled", 1),
                                         Read<&OwnerDraft::main, &RoleDraft::replicas>("desiredNumberScheduled", 3),
                                         Read<&Owner::ready>("numberReady", 4),  //
                                         Read<&Owner::observed_generation>("observedGeneration", 5),
                                         Read<&Owner::updated>("updatedNumberScheduled", 6),  //
                                         Read<&Owner::available>("numberAvailable", 7),       //
                                         Conditions(10, kWithoutProbeTime));
  return OwnerSchema<FinishDaemonSet>(Fields<OwnerDraft>(MainTemplate("template", 2), MinReady(4)), status);
}

ObjectSchema BareOwnerSchema() { return SchemaOf<Owner>(Fields<Owner>(Metadata())); }

}  // namespace runlens
