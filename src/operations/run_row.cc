#include "operations/run_row.h"

#include <algorithm>
#include <utility>

#include "inventory/gpus.h"
#include "inventory/pod_health.h"
#include "operations/censor.h"
#include "operations/openrl_fields.h"
#include "operations/reply.h"

namespace runlens {
namespace {

void WritePodCounts(JsonWriter& json, const Run& run) {
  std::int64_t running = 0;
  std::int64_t restarts = 0;
  for (const RunPod& member : run.pods) {
    running += member.health == PodHealth::kRunning ? 1 : 0;
    restarts += member.pod->restarts();
  }
  json.Key("pod_counts").BeginObject().Field("wanted", run.pods_wanted).Field("running", running);
  json.Field("total", run.pods.size()).Field("restarts", restarts).EndObject();
}

void WriteQueue(JsonWriter& json, const RunRow& row) {
  json.Key("queue");
  if (row.run->local_queue.empty() && row.cluster_queue.empty()) {
    json.Null();
    return;
  }
  json.BeginObject().FieldOrNull("local", row.run->local_queue).FieldOrNull("cluster", row.cluster_queue);
  json.Field("position", row.position).EndObject();
}

void WritePods(JsonWriter& json, const RunRow& row) {
  json.ArrayField("nodes", row.run->Nodes()).Key("pods").BeginArray();
  auto problem = row.problems.begin();
  for (const RunPod& member : row.run->pods) {
    const Pod& pod = *member.pod;
    json.BeginObject().Field("name", pod.name).FieldOrNull("node", pod.node).FieldOrNull("role", member.role);
    json.Field("rank", member.rank).Field("phase", PhaseName(pod.phase)).Field("current", member.is_current);
    json.Field("restarts", pod.restarts()).FieldOrNull("problem", *problem++).EndObject();
  }
  json.EndArray();
}

void WriteTimesOfRun(JsonWriter& json, const Run& run) {
  if (RecordOf(run) != nullptr) {
    json.Field("created_at", ExactUnixSeconds(run.created_at));
    json.Field("completed_at", ExactUnixSeconds(run.completed_at));
  } else {
    WriteUnixTime(json, "created_at", run.created_at);
    WriteUnixTime(json, "completed_at", run.completed_at);
  }
}

void WriteGpusOfRun(JsonWriter& json, const RunRow& row) {
  json.Key("gpus").BeginObject().Field("requested", row.run->gpus_requested).Field("held", row.run->gpus_held);
  if (row.run->kind == kOpenRlKind) {
    json.Key("devices").BeginObject();
    for (const auto& [name, gpus] : row.devices) json.Field(name, gpus);
    json.EndObject();
  }
  json.EndObject();
}

}  // namespace

RunRow RowMaker::Make(const RunPtr& run, Detail detail) {
  const Verdict verdict = diagnoser_.VerdictOn(*run);
  RunRow row{.run = run, .detail = detail, .cause = verdict.cause, .summary = Censored(verdict.reason, *run, sight_),
             .cluster_queue = diagnoser_.ClusterQueueOf(*run)};
  for (const WorkloadPtr& workload : run->workloads) {
    if (const auto index = sight_.SeesClusterQueues() ? diagnoser_.queue_order().PositionOf(*workload) : std::nullopt)
      row.position = std::min(row.position.value_or(SIZE_MAX), *index + 1);
  }
  if (run->kind == kOpenRlKind) {
    const GpusByName devices = GpuHoldings(*run, diagnoser_.whole());
    row.devices.assign(devices.begin(), devices.end());
  }
  if (detail == Detail::kWithPods) {
    for (const RunPod& member : run->pods)
      row.problems.push_back(CensoredMessage(DescribeProblem(*member.pod, diagnoser_.whole()), sight_, run.get()));
  }
  return row;
}

void WriteRunFields(JsonWriter& json, const RunRow& row) {
  const Run& run = *row.run;
  json.Field("run_id", run.id).Field("uid", run.uid).Field("namespace", run.ns).Field("kind", run.kind);
  json.Field("name", TitleOf(run)).Field("lifecycle", LifecycleName(run.lifecycle)).Field("final", run.final);
  json.FieldOrNull("cause", CauseCode(row.cause)).Field("summary", row.summary);
  WriteTimesOfRun(json, run);
  WriteGpusOfRun(json, row);
  WritePodCounts(json, run);
  WriteQueue(json, row);
  json.Key("workloads").BeginArray();
  for (const WorkloadPtr& workload : run.workloads) json.Value(workload->name);
  for (const OpenRlWorkload* workload : OpenRlWorkloadsOf(run)) json.Value(workload->name);
  json.EndArray();
  if (row.detail == Detail::kWithPods) WritePods(json, row);
  if (row.detail == Detail::kWithPods || run.kind == kOpenRlKind) WriteOpenRlFields(json, run);
}

void WriteRun(JsonWriter& json, const RunRow& row) {
  json.BeginObject();
  WriteRunFields(json, row);
  json.EndObject();
}

}  // namespace runlens
