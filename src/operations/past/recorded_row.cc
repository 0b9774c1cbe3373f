#include "operations/past/recorded_row.h"

#include <algorithm>
#include <memory>

#include "base/json.h"
#include "base/strings.h"
#include "history/story.h"
#include "operations/censor.h"
#include "operations/explain.h"
#include "operations/openrl_fields.h"
#include "operations/reply.h"
#include "operations/verdict_fields.h"

namespace runlens {
namespace {

// The record knows these better than the row that was stored with it.
constexpr std::string_view kMembersOfRecord[] = {"uid", "lifecycle", "final", "cause", "summary", "queue"};

// A deleted run holds and runs nothing.
void WriteEmptied(JsonWriter& json, const Json& counts) {
  json.BeginObject();
  for (const auto& [key, value] : counts.members()) {
    if (key != "devices") json.Field(key, key == "held" || key == "running" ? Json(std::int64_t{0}) : value);
  }
  json.EndObject();
}

void WriteStoredMembers(JsonWriter& json, const RunRecord& record) {
  const Json row = Json::Parse(record.head.row).value_or(Json());
  for (const auto& [key, value] : row.members()) {
    if (std::ranges::count(kMembersOfRecord, key) > 0) continue;
    if (record.is_deleted() && (key == "gpus" || key == "pod_counts")) {
      WriteEmptied(json.Key(key), value);
    } else {
      json.Field(key, value);
    }
  }
  if (row["settings"].is_null()) WriteOpenRlFields(json, Run());
}

void WriteRecordedPods(JsonWriter& json, const RunRecord& record, const Run& run, const Sight& sight) {
  json.ArrayField("nodes", record.nodes).Key("pods").BeginArray();
  for (const PodRecord& pod : record.pods) {
    json.BeginObject().Field("name", pod.name).FieldOrNull("node", pod.node).FieldOrNull("role", pod.role);
    json.Field("rank", pod.rank).Field("phase", pod.is_gone && !pod.is_finished ? "Unknown" : pod.phase);
    json.Field("current", pod.is_current && (record.is_deleted() || !pod.is_gone)).Field("restarts", pod.restarts);
    json.FieldOrNull("problem", CensoredMessage(pod.problem, sight, &run)).Field("deleted", pod.is_gone);
    WriteUnixTime(json, "placed_at", pod.began_at);
    WriteUnixTime(json, "ended_at", pod.ended_at);
    json.EndObject();
  }
  json.EndArray();
}

}  // namespace

RunPtr RunOfRecord(const RunRecord& record) {
  const Standing standing = StandingOf(record);
  auto run = std::make_shared<Run>(Run{.id = record.run_id,
                                       .system = record.system,
                                       .ns = Text(record.ns),
                                       .kind = Text(Contains(record.run_id, "/job/") ? "Job" : ""),
                                       .name = Text(record.name),
                                       .uid = Text(record.uid),
                                       .lifecycle = standing.lifecycle,
                                       .final = standing.final,
                                       .created_at = record.created_at});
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

void WriteRecordedRunFields(JsonWriter& json, const RunRecord& record, const Sight& sight) {
  const RunPtr run = RunOfRecord(record);
  const Standing standing = StandingOf(record);
  WriteStoredMembers(json, record);
  json.Field("uid", record.uid).Field("lifecycle", LifecycleName(standing.lifecycle)).Field("final", standing.final);
  json.FieldOrNull("cause", CauseCode(standing.cause)).Field("summary", Censored(standing.reason, *run, sight));
  if (json.Key("queue"); record.head.local_queue.empty() && record.head.cluster_queue.empty()) {
    json.Null();
  } else {
    json.BeginObject().FieldOrNull("local", record.head.local_queue).FieldOrNull("cluster", record.head.cluster_queue);
    json.Key("position").Null().EndObject();
  }
  WriteRecordedPods(json, record, *run, sight);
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

void WriteRecordedWhyFields(JsonWriter& json, const RunRecord& record, const Verdict& verdict) {
  const Standing standing = StandingOf(record);
  json.Field("run_id", record.run_id).Field("uid", record.uid);
  json.Field("lifecycle", LifecycleName(standing.lifecycle)).Field("final", standing.final);
  WriteUnixTime(json, "deleted_at", record.deleted_at);
  WriteVerdictFields(json, verdict);
}

}  // namespace runlens
