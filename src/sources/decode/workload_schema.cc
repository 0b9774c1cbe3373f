#include <algorithm>

#include "base/text/strings.h"
#include "model/workload.h"
#include "schema/common_fields.h"
#include "schema/pod_spec_fields.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

struct SetDraft {
  Text name;
  std::int32_t count = 1;
  std::optional<std::int32_t> min_count;
  PodTemplateDraft pod;
};

struct WorkloadDraft : Workload {
  std::vector<SetDraft> sets;
};

Table<WorkloadDraft> SpecFields() {
  const auto set = Fields<SetDraft>(
      Read<&SetDraft::name>("name"),                          //
      Read<&SetDraft::count>("count"),                        //
      Read<&SetDraft::min_count>("minCount"),                 //
      Nest<&SetDraft::pod>("template", PodTemplateFields()),  //
      Nest<&SetDraft::pod, &PodTemplateDraft::required_topology>("topologyRequest", Fields<Text>(Read("required"))));
  return Fields<WorkloadDraft>(Read<&Workload::local_queue>("queueName"),  //
                               Read<&Workload::priority>("priority"),      //
                               Nest<&Workload::priority_class>("priorityClassRef", NameFields()),
                               Read<&Workload::priority_class>("priorityClassName"),  // v1beta1
                               Read<&Workload::active>("active"),                     //
                               Read<&Workload::max_execution_seconds>("maximumExecutionTimeSeconds"),
                               Nest<&WorkloadDraft::sets>("podSets", set));
}

Table<Workload> AdmissionFields() {
  const auto assignment = Fields<PodSetAssignment>(Read<&PodSetAssignment::name>("name"),            //
                                                   Read<&PodSetAssignment::flavors>("flavors"),      //
                                                   Read<&PodSetAssignment::usage>("resourceUsage"),  //
                                                   Read<&PodSetAssignment::count>("count"));
  return Fields<Workload>(Read<&Workload::cluster_queue>("clusterQueue"),
                          Nest<&Workload::assignments>("podSetAssignments", assignment));
}

Table<Workload> WorkloadStatusFields() {
  const auto check = Fields<CheckState>(Read<&CheckState::name>("name"),        //
                                        Read<&CheckState::state>("state"),      //
                                        Read<&CheckState::message>("message"),  //
                                        Read<&CheckState::changed_at>("lastTransitionTime"));
  const auto reclaimable = Fields<PodSetCount>(Read<&PodSetCount::name>("name"), Read<&PodSetCount::count>("count"));
  const auto requests =
      Fields<PodSetRequests>(Read<&PodSetRequests::name>("name"), Read<&PodSetRequests::total>("resources"));
  const auto eviction =
      Fields<EvictionCount>(Read<&EvictionCount::reason>("reason"), Read<&EvictionCount::count>("count"));
  const auto requeue = Fields<Workload>(Read<&Workload::requeue_at>("requeueAt").LiesAhead());
  return Fields<Workload>(Conditions(),                                                  //
                          Nest("admission", AdmissionFields()),                          //
                          Nest<&Workload::checks>("admissionChecks", check),             //
                          Nest<&Workload::reclaimable>("reclaimablePods", reclaimable),  //
                          Nest<&Workload::requests>("resourceRequests", requests),
                          Nest("schedulingStats", Fields<Workload>(Nest<&Workload::evictions>("evictions", eviction))),
                          Read<&Workload::past_execution_seconds>("accumulatedPastExecutionTimeSeconds"),
                          Read<&Workload::past_execution_seconds>("accumulatedPastExexcutionTimeSeconds"),  // v1beta1
                          Nest("requeueState", requeue),                                                    //
                          Nest<&Workload::unhealthy_nodes>("unhealthyNodes", NameFields()),
                          Read<&Workload::worker_cluster>("clusterName"),
                          Read<&Workload::nominated_workers>("nominatedClusterNames"));
}

// A release of Kueue that has no status.clusterName names the worker only in its check's message.
std::string_view WorkerNamedBy(const CheckState& check) {
  constexpr std::string_view kOpening = "The workload got reservation on \"";
  const bool names_one = check.state == "Ready" && check.message.view().starts_with(kOpening);
  return names_one ? Before(After(check.message, kOpening), "\"") : "";
}

bool FinishWorkload(WorkloadDraft& workload, Reading& reading) {
  const auto default_name = [&](Text& name) {
    if (name.empty()) name = reading.texts.Intern("main");
  };
  for (SetDraft& set : workload.sets) {
    default_name(set.name);
    workload.pod_sets.push_back({.name = set.name,
                                 .count = std::max(set.count, 0),
                                 .min_count = set.min_count,
                                 .spec = FinishPodSpec(set.pod.spec, reading),
                                 .required_topology = set.pod.required_topology});
  }
  for (PodSetAssignment& assignment : workload.assignments) default_name(assignment.name);
  for (const CheckState& check : workload.checks) {
    if (workload.worker_cluster.empty()) workload.worker_cluster = reading.texts.Intern(WorkerNamedBy(check));
  }
  return true;
}

}  // namespace

ObjectSchema WorkloadSchema() {
  return SchemaOf<Workload, FinishWorkload>(
      Fields<WorkloadDraft>(Metadata(), Nest("spec", SpecFields()), Nest("status", WorkloadStatusFields())));
}

}  // namespace runlens
