#include "operations/runs/why_answer.h"

#include <utility>

#include "cluster/gpu_totals.h"
#include "cluster/read_runs.h"
#include "history/records/merge.h"
#include "history/records/story.h"
#include "operations/past/past_run.h"
#include "operations/past/recorded_row.h"
#include "operations/reply.h"
#include "operations/runs/command_check.h"
#include "operations/runs/verdict_fields.h"
#include "operations/services.h"
#include "operations/top/gpu_fields.h"

namespace runlens {
namespace {

// Only the kinds that this verdict rests on are worth a warning.
std::span<const Kind> KindsBehind(const Run& run) {
  static constexpr Kind kOfAnyRun[] = {Kind::kPod, Kind::kOwner, Kind::kWorkload, Kind::kNode, Kind::kEvent};
  return run.lifecycle == Lifecycle::kWaiting ? RunKinds() : kOfAnyRun;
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

}  // namespace

WhyAnswer AnswerFromRecord(const RunRecord& record, std::vector<std::string> errors, Time now,
                           const Visibility& visibility) {
  const RunPtr run = RunOfRecord(record);
  const RedactedVerdict verdict(LastVerdictOn(record), *run, visibility);
  errors.insert(errors.end(), verdict->errors.begin(), verdict->errors.end());
  return {.run = run, .verdict = verdict, .at = now, .deleted_at = record.deleted_at, .errors = std::move(errors)};
}

WhyAnswer AnswerWhy(Services& services, const RunPtr& run, const Request& request, WhyDepth depth) {
  Cluster& cluster = services.cluster;
  ReadWhatExplains(cluster, run, request.stop);
  const bool advises = depth == WhyDepth::kWithAdvice;
  CommandCheck commands(services, request);
  const Explained explained = ExplainRunWithOwner(cluster, run, request.stop, [&](const Verdict& draft) {
    if (advises) commands.Start(draft);
  });
  const Run& latest = *explained.run;
  std::vector<std::string> errors =
      cluster.Gaps(cluster.TakeSnapshot(request.visibility), KindsBehind(latest), Scope(latest.ns));
  if (const std::optional<RunRecord> record = RecordThatKnowsMore(services, explained))
    return AnswerFromRecord(*record, std::move(errors), explained.at, request.visibility);
  if (latest.lifecycle == Lifecycle::kWaiting && cluster.IsRecorded())
    GpuTotals::Of(cluster, cluster.TakeSnapshot(request.visibility)).AddRoomBasis(errors);
  std::optional<ShownStart> start;
  if (advises) start = ExpectStartOfRun(services, explained.run, request.visibility, request.stop);
  Verdict whole = advises ? commands.Apply(explained.verdict) : explained.verdict;
  std::vector<CopyVerdict> copies;
  if (advises) copies = ConsultWorkers(services, latest, request, whole);
  const RedactedVerdict verdict(whole, latest, request.visibility);
  errors.insert(errors.end(), verdict->errors.begin(), verdict->errors.end());
  return {.run = explained.run,
          .verdict = verdict,
          .at = explained.at,
          .errors = std::move(errors),
          .gpu_use = explained.gpu_use,
          .start = std::move(start),
          .copies = std::move(copies)};
}

void WriteWhyFields(JsonWriter& json, const WhyAnswer& answer) {
  const Run& run = *answer.run;
  json.ArrayField("errors", answer.errors).Field("run_id", run.id).Field("uid", run.uid);
  json.Field("lifecycle", LifecycleName(run.lifecycle)).Field("final", run.final);
  WriteUnixTime(json, "deleted_at", answer.deleted_at);
  WriteVerdictFields(json, answer.verdict);
  WriteExpectedStart(json, answer.start);
  WriteGpuUse(json, answer.gpu_use);
  WriteCopies(json, answer.copies);
}

}  // namespace runlens
