#include "operations/runs/summary.h"

#include <algorithm>
#include <numeric>

#include "cluster/gpu_totals.h"
#include "cluster/read_runs.h"
#include "operations/reply.h"
#include "operations/runs/run_filter.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {
namespace {

void WriteRunCounts(JsonWriter& json, const RunCounts& runs) {
  json.Key("runs").BeginObject().Field("total", std::reduce(runs.by_lifecycle.begin(), runs.by_lifecycle.end()));
  for (std::size_t i = 0; i < runs.by_lifecycle.size(); ++i) json.Field(kLifecycleNames[i], runs.by_lifecycle.at(i));
  json.EndObject().Key("causes").BeginObject();
  for (const auto& [cause, count] : runs.by_cause) {
    if (count > 0) json.Field(CauseCode(cause), count);
  }
  json.EndObject();
}

void WriteNodeCounts(JsonWriter& json, const Snapshot& snapshot) {
  const auto [total, ready, cordoned] = snapshot.node_count();
  json.BeginObject().Field("total", total).Field("ready", ready).Field("cordoned", cordoned).EndObject();
}

Result<Reply> GetSummary(Services& services, const Request& request) {
  const Result<RunFilter> filter = RunFilter::From(request, services.cluster);
  RETURN_IF_ERROR(filter);
  filter->Read(services.cluster, request.stop);
  ReadGpus(services.cluster, request.stop);
  const Snapshot snapshot = services.cluster.TakeSnapshot(request.visibility);
  RETURN_IF_ERROR(services.cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, filter->scope()));
  RowMaker maker(services.cluster, snapshot);
  RunCounts runs;
  const std::int64_t most_examples = request.arguments.GetInteger("examples").value_or(0);
  std::vector<RunRow> examples;
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (!filter->MayMatch(*run)) return true;
    const Cause cause = maker.diagnoser().CauseOf(*run);
    runs.Add(run->lifecycle, cause);
    if (cause != Cause::kNone && runs.by_cause[cause] <= most_examples) examples.push_back(maker.Make(run));
    return true;
  });
  JsonWriter json;
  WriteSummaryFields(BeginAnswer(json, snapshot.now()), services, snapshot, filter->scope(), runs);
  if (request.arguments.Has("examples")) {
    json.Key("examples").BeginArray();
    for (const RunRow& row : examples) WriteRun(json, row);
    json.EndArray();
  }
  return StreamOf(json.EndObject().Take());
}

}  // namespace

void RunCounts::Add(Lifecycle lifecycle, Cause cause, std::int64_t times) {
  by_lifecycle.at(static_cast<std::size_t>(lifecycle)) += times;
  if (cause != Cause::kNone) by_cause[cause] += times;
}

void WriteSummaryFields(JsonWriter& json, const Services& services, const Snapshot& snapshot, const Scope& scope,
                        const RunCounts& runs) {
  const Cluster& cluster = services.cluster;
  const GpuTotals gpus = GpuTotals::Of(cluster, snapshot);
  const bool is_stale = std::ranges::count(snapshot.coverage(), Coverage::State::kStale, &Coverage::state) > 0;
  std::vector<std::string> errors = services.history.WithProblem(cluster.Gaps(snapshot, RunKinds(), scope));
  gpus.AddGpuBasis(errors);
  json.ArrayField("errors", errors);
  json.Field("available", cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, scope).has_value());
  json.Field("stale", is_stale).Field("recorded", cluster.IsRecorded()).Key("sources").BeginArray();
  for (const std::unique_ptr<Source>& source : cluster.sources()) json.Value(source->Describe());
  WriteRunCounts(json.EndArray(), runs);
  gpus.Write(json);
  if (json.Key("nodes"); gpus.knows_nodes) {
    WriteNodeCounts(json, snapshot);
  } else {
    json.Null();
  }
}

const Operation& SummaryOperation() {
  static const Operation kOperation{
      .name = "summary",
      .help = "Counts of runs by lifecycle and cause, of GPUs and of nodes. Its size does not grow with the cluster.",
      .parameters = {NamespaceParameter(),
                     {.name = "examples",
                      .help = "Add the newest so many runs of each cause.",
                      .type = Parameter::Type::kInteger,
                      .maximum = 10}},
      .reply_schema = R"json({"type": "object",
        "required": ["observed_at", "errors", "available", "stale", "recorded", "sources", "runs", "causes", "gpus", "nodes"],
        "properties": {
          "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "available": {"type": "boolean"}, "stale": {"type": "boolean"}, "recorded": {"type": "boolean"},
          "sources": {"type": "array", "items": {"type": "string"}},
          "runs": {"type": "object", "required": ["total", "failed", "waiting", "placed", "active", "ended"], "properties": {
            "total": {"type": "integer"}, "failed": {"type": "integer"}, "waiting": {"type": "integer"},
            "placed": {"type": "integer"}, "active": {"type": "integer"}, "ended": {"type": "integer"}}},
          "causes": {"type": "object", "additionalProperties": {"type": "integer"}},
          "examples": {"type": "array", "items": {"$ref": "#/components/schemas/Run"}},
          "gpus": {"$ref": "#/components/schemas/Gpus"},
          "nodes": {"type": ["object", "null"], "required": ["total", "ready", "cordoned"], "properties": {
            "total": {"type": "integer"}, "ready": {"type": "integer"}, "cordoned": {"type": "integer"}}}}})json",
      .handler = GetSummary,
      .shows = Shows::kRunsAndLogs,
  };
  return kOperation;
}

}  // namespace runlens
