#include "operations/past/recorded_row.h"

#include <memory>

#include "base/text/strings.h"
#include "history/records/story.h"
#include "operations/reply.h"
#include "operations/runs/run_row.h"
#include "operations/runs/verdict_fields.h"

namespace runlens {
namespace {

void WriteRecordedPods(JsonWriter& json, const RunRecord& record, const Run& run, const Visibility& visibility) {
  json.ArrayField("nodes", record.nodes).Key("pods").BeginArray();
  for (const PodRecord& pod : record.pods) {
    json.BeginObject().Field("name", pod.name).FieldOrNull("node", pod.node).FieldOrNull("role", pod.role);
    json.Field("rank", pod.rank).Field("phase", pod.is_gone && !pod.is_finished ? "Unknown" : pod.phase);
    json.Field("current", pod.is_current && (record.is_deleted() || !pod.is_gone)).Field("restarts", pod.restarts);
    json.FieldOrNull("problem", RedactMessage(pod.problem, visibility, &run)).Field("deleted", pod.is_gone);
    WriteUnixTime(json, "placed_at", pod.began_at);
    WriteUnixTime(json, "ended_at", pod.ended_at);
    json.EndObject();
  }
  json.EndArray();
}

}  // namespace

RunPtr RunOfRecord(const RunRecord& record) {
  const RunStatus status = StatusOf(record);
  auto run = std::make_shared<Run>(Run{.id = record.run_id,
                                       .system = record.system,
                                       .ns = Text(record.ns),
                                       .kind = Text(record.kind),
                                       .group = Text(record.group),
                                       .name = Text(record.name),
                                       .uid = Text(record.uid),
                                       .lifecycle = status.lifecycle,
                                       .final = status.final,
                                       .created_at = record.created_at,
                                       .completed_at = record.head.completed_at,
                                       .local_queue = Text(record.head.local_queue),
                                       .submitter = record.labels ? record.labels->submitter : Text()});
  for (const PodRecord& recorded : record.pods) {
    auto pod = std::make_shared<Pod>();
    pod->system = record.system;
    pod->ns = run->ns;
    pod->name = Text(recorded.name);
    pod->uid = Text(recorded.uid);
    pod->node = Text(recorded.node);
    pod->created_at = record.created_at;
    run->pods.push_back({.pod = std::move(pod), .role = Text(recorded.role), .rank = recorded.rank});
  }
  return run;
}

void WriteRecordedRunFields(JsonWriter& json, const RunRecord& record, const Visibility& visibility) {
  const RunPtr run = RunOfRecord(record);
  const RunStatus status = StatusOf(record);
  RunRow row{.run = run,
             .detail = Detail::kWithPods,
             .cause = status.cause,
             .summary = Redact(status.reason, *run, visibility).ToString(),
             .cluster_queue = Text(record.head.cluster_queue)};
  if (record.failure && status.lifecycle == Lifecycle::kFailed) row.AddTellingLine(record.failure->verdict, visibility);
  RunFacts facts = record.head.facts;
  if (record.is_deleted()) {
    facts.gpus_held = facts.pods_running = 0;
  } else {
    row.shared_gpus = facts.shared_gpus;
  }
  WriteCommonRunFields(json, row, facts);
  WriteRecordedPods(json, record, *run, visibility);
  WriteTimelineFields(json, record);
}

void WriteTimelineFields(JsonWriter& json, const RunRecord& record) {
  WriteUnixTime(json, "deleted_at", record.deleted_at);
  json.Key("timeline").BeginArray();
  for (const Moment& moment : TimelineOf(record)) {
    json.BeginObject().Field("at", ToUnixSeconds(moment.at)).Field("event", moment.event);
    json.FieldOrNull("detail", moment.detail).EndObject();
  }
  json.EndArray();
}

void WriteRecordedWhyFields(JsonWriter& json, const RunRecord& record, const RedactedVerdict& verdict) {
  const RunStatus status = StatusOf(record);
  json.Field("run_id", record.run_id).Field("uid", record.uid);
  json.Field("lifecycle", LifecycleName(status.lifecycle)).Field("final", status.final);
  WriteUnixTime(json, "deleted_at", record.deleted_at);
  WriteVerdictFields(json, verdict);
}

}  // namespace runlens
