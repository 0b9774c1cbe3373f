#include "cluster/explain.h"
#include "cluster/read_runs.h"
#include "history/records/merge.h"
#include "history/records/observation.h"
#include "operations/past/past_run.h"
#include "operations/past/recorded_row.h"
#include "operations/reply.h"
#include "operations/runs/expected_start.h"
#include "operations/runs/named_run.h"
#include "operations/runs/run_versions.h"
#include "operations/runs/verdict_fields.h"
#include "operations/services.h"
#include "operations/table.h"
#include "operations/top/gpu_fields.h"
#include "rights/redaction.h"

namespace runlens {
namespace {

// A row cannot tell that an active run gets nowhere, nor what the logs of a failed one say.
std::optional<Explained> ExplainWithLogs(Services& services, const Request& request, const RunPtr& run) {
  const bool is_active = run->lifecycle == Lifecycle::kActive;
  if ((!is_active && run->lifecycle != Lifecycle::kFailed) || request.arguments.GetBoolean("brief"))
    return std::nullopt;
  // A server checks its runs in turn, so however often it is asked, that costs the kubelets nothing.
  if (Cluster& cluster = services.cluster; cluster.IsWatching() && !(is_active && cluster.IsRecorded())) {
    Explained last_check{.run = run};
    last_check.verdict.progress = cluster.diagnoses().FindProgress(*run);
    last_check.gpu_use = cluster.diagnoses().FindGpuUse(*run);
    return last_check;
  }
  return ExplainRun(services.cluster, run, request.stop);
}

std::vector<Parameter> ParametersOfRun() {
  std::vector<Parameter> parameters = OneRunParameters();
  parameters.push_back(
      {"brief", "Read no logs or series, so that `progress` and `gpu_use` are null. For a caller that asks often.",
       Parameter::Type::kBoolean});
  return parameters;
}

// As history keeps them: bounded, and with secrets masked.
void WriteOwnLabels(JsonWriter& json, const RunRecord& record) {
  json.Key("labels").BeginObject();
  if (record.labels) {
    for (const auto& [key, value] : record.labels->own) json.Field(key, value);
  }
  json.EndObject();
}

Result<Reply> GetRun(Services& services, const Request& request) {
  JsonWriter json;
  const Result<FoundRun> found = ReadRun(services.cluster, request);
  if (!found) {
    const Result<PastRun> past = FindPastRun(services, request, found.error());
    RETURN_IF_ERROR(past);
    BeginAnswer(json, services.cluster.Now(), past->errors);
    WriteRecordedRunFields(json, past->record, request.visibility);
    WriteOwnLabels(json, past->record);
    WriteExpectedStart(json, std::nullopt);
    WriteProgress(json, std::nullopt);
    WriteGpuUse(json, std::nullopt);
    return StreamOf(json.Key("versions").Raw("[]").EndObject().Take());
  }
  ReadWhatHoldsUp(services.cluster, found->run, request.stop);
  const std::optional<ShownStart> start = ExpectStartOfRun(services, found->run, request.visibility, request.stop);
  std::optional<Explained> explained = ExplainWithLogs(services, request, found->run);
  std::optional<RunRecord> record = RecordedPastOf(services, *found->run);
  const Snapshot snapshot = services.cluster.TakeSnapshot(request.visibility);
  const RunPtr run = Refreshed(found->run, snapshot);
  RunRow row = RowMaker(services.cluster, snapshot).Make(run, Detail::kWithPods);
  std::vector<std::string> errors =
      services.history.WithProblem(services.cluster.Gaps(snapshot, RunKinds(), Scope(run->ns)));
  std::optional<Progress> progress;
  if (explained && explained->run->lifecycle != run->lifecycle) explained.reset();
  if (explained) {
    const RedactedVerdict redacted(explained->verdict, *explained->run, request.visibility);
    const Verdict& verdict = *redacted;
    progress = verdict.progress;
    errors.insert(errors.end(), verdict.errors.begin(), verdict.errors.end());
    if (verdict.cause != Cause::kNone) {
      row.cause = verdict.cause;
      row.summary = verdict.reason.ToString();
      row.AddTellingLine(verdict, request.visibility);
    }
  }
  RunRecord observation = ObservationOf(*run, snapshot.Whole());
  observation.head.status.cause = row.cause;
  observation.absent_since = observation.seen_at;
  if (record) MergeInto(*record, observation);
  BeginAnswer(json, snapshot.now(), errors);
  WriteRunFields(json, row);
  WriteGpuUse(json, explained ? explained->gpu_use : std::nullopt);
  WriteTimelineFields(json, record ? *record : observation);
  WriteExpectedStart(json, run->lifecycle == Lifecycle::kWaiting ? start : std::nullopt);
  WriteProgress(json, progress);
  WriteOwnLabels(json, observation);
  WriteVersions(json, *run);
  return StreamOf(json.EndObject().Take());
}

}  // namespace

const Operation& RunOperation() {
  static const Operation kOperation{
      .name = "run",
      .help =
          "One run with its pods, their ranks and problems, its nodes, Workloads, queue, timeline and progress. Also a "
          "deleted one.",
      .parameters = ParametersOfRun(),
      .reply_schema = R"json({"allOf": [{"$ref": "#/components/schemas/Run"}],
        "type": "object", "required": ["observed_at", "errors", "nodes", "pods", "timeline", "deleted_at",
          "expected_start"],
        "properties": {"observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "expected_start": {"$ref": "#/components/schemas/ExpectedStart"},
          "progress": {"$ref": "#/components/schemas/Progress"},
          "gpu_use": {"$ref": "#/components/schemas/GpuUse"},
          "labels": {"type": "object", "additionalProperties": {"type": "string"}},
          "versions": {"type": "array", "description": "Of a rollout, newest first.", "items": {
            "type": "object",
              "required": ["name", "created_at", "pods", "ready", "failing"],
              "properties": {
              "name": {"type": "string"}, "created_at": {"type": ["number", "null"]}, "pods": {"type": "integer"},
              "ready": {"type": "integer"}, "failing": {"type": "integer"}}}}}})json",
      .handler = GetRun,
      .shows = Shows::kRunsAndLogs,
  };
  return kOperation;
}

}  // namespace runlens
