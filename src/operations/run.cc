#include "operations/read_runs.h"
#include "operations/reply.h"
#include "operations/run_versions.h"
#include "operations/table.h"

namespace runlens {
namespace {

Result<Reply> GetRun(Services& services, const Request& request) {
  const Result<FoundRun> found = ReadRun(services, request);
  RETURN_IF_ERROR(found);
  ReadWhatHoldsUp(services, found->run, request.stop);
  const Snapshot snapshot = services.cluster.TakeSnapshot(request.sight);
  const RunPtr run = Refreshed(found->run, snapshot);
  JsonWriter json;
  BeginAnswer(json, snapshot.now(), services.cluster.Gaps(snapshot, RunKinds(), Scope(run->ns)));
  WriteRunFields(json, RowMaker(services, snapshot).Make(run, Detail::kWithPods));
  WriteVersions(json, *run);
  return StreamOf(json.EndObject().Take());
}

}  // namespace

const Operation& RunOperation() {
  static const Operation kOperation{
      .name = "run",
      .help = "One run with its pods, their ranks and problems, its nodes, its Workloads and its queue.",
      .parameters = OneRunParameters(),
      .reply_schema = R"json({"allOf": [{"$ref": "#/components/schemas/Run"}],
        "type": "object", "required": ["observed_at", "errors", "nodes", "pods"],
        "properties": {"observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "versions": {"type": "array", "description": "Of a rollout, newest first.", "items": {
            "type": "object", "properties": {
              "name": {"type": "string"}, "created_at": {"type": ["number", "null"]}, "pods": {"type": "integer"},
              "ready": {"type": "integer"}, "failing": {"type": "integer"}}}}}})json",
      .handler = GetRun,
      .shows = Shows::kRuns,
  };
  return kOperation;
}

}  // namespace runlens
