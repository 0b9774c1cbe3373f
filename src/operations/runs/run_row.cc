#include "operations/runs/run_row.h"

#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "inventory/gpus.h"
#include "inventory/pod_health.h"
#include "model/likeness.h"
#include "operations/reply.h"
#include "operations/runs/openrl_fields.h"
#include "rights/redaction.h"

namespace runlens {
namespace {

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

}  // namespace

void RunRow::AddTellingLine(const Verdict& verdict, const Visibility& visibility) {
  constexpr std::size_t kMostColumns = 160;
  const Evidence* telling = TellingLineOf(verdict);
  if (telling == nullptr || !visibility.SeesLogs(run->system, run->ns)) return;
  const std::string line = telling->text.ToString();
  if (telling->role == Evidence::kError) error = line;
  if (!NeedsItsLine(cause) || Contains(summary, line)) return;
  summary += fmt::format("{} {}", error.empty() ? "; last line:" : ":", FitToWidth(line, kMostColumns));
}

RunRow RowMaker::Make(const RunPtr& run, Detail detail) {
  const Verdict verdict = diagnoser_.VerdictOn(*run);
  RunRow row{.run = run,
             .detail = detail,
             .cause = verdict.cause,
             .summary = Redact(verdict.reason, *run, visibility_).ToString(),
             .cluster_queue = diagnoser_.ClusterQueueOf(*run)};
  row.AddTellingLine(verdict, visibility_);
  for (const WorkloadPtr& workload : run->workloads) {
    if (const auto index =
            visibility_.SeesClusterQueues() ? diagnoser_.queue_order().PositionOf(*workload) : std::nullopt)
      row.position = std::min(row.position.value_or(SIZE_MAX), *index + 1);
  }
  if (run->kind == kOpenRlKind) {
    for (const auto& [name, gpus] : GpuHoldings(*run, diagnoser_.whole())) row.shared_gpus.push_back({name, gpus});
  }
  if (detail == Detail::kWithPods) {
    for (const RunPod& member : run->pods)
      row.problems.push_back(RedactMessage(DescribeProblem(*member.pod, diagnoser_.whole()), visibility_, run.get()));
  }
  return row;
}

void WriteCommonRunFields(JsonWriter& json, const RunRow& row, const RunFacts& facts) {
  const Run& run = *row.run;
  json.Field("run_id", run.id).Field("uid", run.uid).Field("namespace", run.ns).Field("kind", run.kind);
  json.Field("name", facts.title).Field("lifecycle", LifecycleName(run.lifecycle)).Field("final", run.final);
  json.FieldOrNull("cause", CauseCode(row.cause)).Field("summary", row.summary);
  json.FieldOrNull("error", row.error).FieldOrNull("submitter", run.submitter);
  if (facts.openrl) {
    json.Field("created_at", facts.exact_created_at).Field("completed_at", facts.exact_completed_at);
  } else {
    WriteUnixTime(json, "created_at", run.created_at);
    WriteUnixTime(json, "completed_at", run.completed_at);
  }
  json.Key("gpus").BeginObject().Field("requested", facts.gpus_requested).Field("held", facts.gpus_held);
  if (run.kind == kOpenRlKind) {
    json.Key("devices").BeginObject();
    for (const auto& [name, gpus] : row.shared_gpus) json.Field(name, gpus);
    json.EndObject();
  }
  json.EndObject()
      .Key("pod_counts")
      .BeginObject()
      .Field("wanted", facts.pods_wanted)
      .Field("running", facts.pods_running);
  json.Field("total", facts.pods_total).Field("restarts", facts.restarts).EndObject();
  WriteQueue(json, row);
  json.Key("workloads").BeginArray();
  for (const Text& name : facts.workloads) json.Value(name);
  for (const Text& name : facts.workers) json.Value(name);
  json.EndArray();
  if (row.detail == Detail::kWithPods || run.kind == kOpenRlKind) WriteOpenRlFields(json, facts);
}

void WriteRunFields(JsonWriter& json, const RunRow& row) {
  WriteCommonRunFields(json, row, FactsOf(*row.run));
  if (row.detail == Detail::kWithPods) WritePods(json, row);
}

void WriteRun(JsonWriter& json, const RunRow& row) {
  json.BeginObject();
  WriteRunFields(json, row);
  json.EndObject();
}

}  // namespace runlens
