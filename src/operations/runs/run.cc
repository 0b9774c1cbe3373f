#include "cluster/read_runs.h"
#include "history/records/merge.h"
#include "history/records/observation.h"
#include "operations/past/past_run.h"
#include "operations/past/recorded_row.h"
#include "operations/reply.h"
#include "operations/runs/named_run.h"
#include "operations/runs/run_versions.h"
#include "operations/table.h"

namespace runlens {
namespace {

Result<Reply> GetRun(Services& services, const Request& request) {
  JsonWriter json;
  const Result<FoundRun> found = ReadRun(services.cluster, request);
  if (!found) {
    const Result<PastRun> past = FindPastRun(services, request, found.error());
    RETURN_IF_ERROR(past);
    BeginAnswer(json, services.cluster.Now(), past->errors);
    WriteRecordedRunFields(json, past->record, request.visibility);
    return StreamOf(json.Key("versions").Raw("[]").EndObject().Take());
  }
  ReadWhatHoldsUp(services.cluster, found->run, request.stop);
  std::optional<RunRecord> record = RecordedPastOf(services, *found->run);
  const Snapshot snapshot = services.cluster.TakeSnapshot(request.visibility);
  const RunPtr run = Refreshed(found->run, snapshot);
  const RunRow row = RowMaker(services.cluster, snapshot).Make(run, Detail::kWithPods);
  RunRecord observation = ObservationOf(*run, snapshot.Whole());
  observation.head.status.cause = row.cause;
  observation.absent_since = observation.seen_at;
  if (record) MergeInto(*record, observation);
  BeginAnswer(json, snapshot.now(),
              services.history.WithProblem(services.cluster.Gaps(snapshot, RunKinds(), Scope(run->ns))));
  WriteRunFields(json, row);
  WriteTimelineFields(json, record ? *record : observation);
  WriteVersions(json, *run);
  return StreamOf(json.EndObject().Take());
}

}  // namespace

const Operation& RunOperation() {
  static const Operation kOperation{
      .name = "run",
      .help =
          "One run with its pods, their ranks and problems, its nodes, Workloads, queue and timeline. Also a deleted "
          "one.",
      .parameters = OneRunParameters(),
      .reply_schema = R"json({"allOf": [{"$ref": "#/components/schemas/Run"}],
        "type": "object", "required": ["observed_at", "errors", "nodes", "pods", "timeline", "deleted_at"],
        "properties": {"observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "versions": {"type": "array", "description": "Of a rollout, newest first.", "items": {
            "type": "object",
              "required": ["name", "created_at", "pods", "ready", "failing"],
              "properties": {
              "name": {"type": "string"}, "created_at": {"type": ["number", "null"]}, "pods": {"type": "integer"},
              "ready": {"type": "integer"}, "failing": {"type": "integer"}}}}}})json",
      .handler = GetRun,
      .shows = Shows::kRuns,
  };
  return kOperation;
}

}  // namespace runlens
