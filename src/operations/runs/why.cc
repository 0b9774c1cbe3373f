#include "cluster/explain.h"
#include "cluster/gpu_totals.h"
#include "cluster/read_runs.h"
#include "history/records/merge.h"
#include "history/records/story.h"
#include "operations/past/past_run.h"
#include "operations/past/recorded_row.h"
#include "operations/reply.h"
#include "operations/runs/named_run.h"
#include "operations/table.h"
#include "rights/redaction.h"

namespace runlens {
namespace {

// Only the kinds that this verdict rests on are worth a warning.
std::span<const Kind> KindsBehind(const Run& run) {
  static constexpr Kind kOfAnyRun[] = {Kind::kPod, Kind::kOwner, Kind::kWorkload, Kind::kNode, Kind::kEvent};
  return run.lifecycle == Lifecycle::kWaiting ? RunKinds() : kOfAnyRun;
}

Reply RecordedWhy(const RunRecord& record, std::vector<std::string> errors, Time now, const Visibility& visibility) {
  const RedactedVerdict verdict(LastVerdictOn(record), *RunOfRecord(record), visibility);
  errors.insert(errors.end(), verdict->errors.begin(), verdict->errors.end());
  JsonWriter json;
  BeginAnswer(json, now, errors);
  WriteRecordedWhyFields(json, record, verdict);
  return StreamOf(json.EndObject().Take());
}

// The pods of a failed run can go long before the run does, and their logs with them.
std::optional<RunRecord> RecordThatKnowsMore(Services& services, const Explained& explained) {
  const Run& run = *explained.run;
  const bool is_going = run.root == nullptr || run.root->is_deleting();
  if (!explained.log.lines.empty() || (run.lifecycle != Lifecycle::kFailed && !is_going)) return std::nullopt;
  std::optional<RunRecord> record = RecordedPastOf(services, run);
  if (!record || !record->failure || StatusOf(*record).lifecycle != Lifecycle::kFailed) return std::nullopt;
  const bool has_lines = !record->failure->log_pod.empty();
  const bool has_culprit = run.pods.empty() && LastVerdictOn(*record).culprit && !explained.verdict.culprit;
  const bool holds = OutlastsVerdict(*record->failure, {.verdict = explained.verdict});
  const bool knows_more =
      (has_lines && holds) || (has_culprit && (holds || explained.verdict.cause == Cause::kUnknown));
  return knows_more ? std::move(record) : std::nullopt;
}

Result<Reply> GetWhy(Services& services, const Request& request) {
  const Result<FoundRun> found = ReadRun(services.cluster, request);
  if (!found) {
    const Result<PastRun> past = FindPastRun(services, request, found.error());
    RETURN_IF_ERROR(past);
    return RecordedWhy(past->record, past->errors, services.cluster.Now(), request.visibility);
  }
  ReadWhatExplains(services.cluster, found->run, request.stop);
  const Explained explained = ExplainRun(services.cluster, found->run, request.stop);
  const Run& run = *explained.run;
  std::vector<std::string> errors =
      services.cluster.Gaps(services.cluster.TakeSnapshot(request.visibility), KindsBehind(run), Scope(run.ns));
  if (const std::optional<RunRecord> record = RecordThatKnowsMore(services, explained))
    return RecordedWhy(*record, std::move(errors), explained.at, request.visibility);
  if (run.lifecycle == Lifecycle::kWaiting && services.cluster.IsRecorded())
    GpuTotals::Of(services.cluster, services.cluster.TakeSnapshot(request.visibility)).AddRoomBasis(errors);
  const RedactedVerdict verdict(explained.verdict, run, request.visibility);
  errors.insert(errors.end(), verdict->errors.begin(), verdict->errors.end());

  JsonWriter json;
  BeginAnswer(json, explained.at, errors);
  json.Field("run_id", run.id)
      .Field("uid", run.uid)
      .Field("lifecycle", LifecycleName(run.lifecycle))
      .Field("final", run.final)
      .Key("deleted_at")
      .Null();
  WriteVerdictFields(json, verdict);
  return StreamOf(json.EndObject().Take());
}

}  // namespace

const Operation& WhyOperation() {
  static const Operation kOperation{
      .name = "why",
      .help = "Why one run waits or failed: its cause, the culprit, the evidence, and what to do next.",
      .parameters = OneRunParameters(),
      .reply_schema = R"json({"allOf": [{"$ref": "#/components/schemas/Why"}], "type": "object",
        "required": ["observed_at"], "properties": {"observed_at": {"type": "string"}}})json",
      .handler = GetWhy,
      .shows = Shows::kRunsAndLogs,
  };
  return kOperation;
}

}  // namespace runlens
