#include "operations/queues/queues_answer.h"

#include "operations/reply.h"

namespace runlens {
namespace {

void WriteAmount(JsonWriter& json, std::string_view key, const QuotaReport& quota, std::optional<Amount> amount) {
  if (!amount || quota.of.resource != "cpu") {
    json.Field(key, amount);
  } else {
    json.Field(key, static_cast<double>(*amount) / 1000);
  }
}

void WriteQuota(JsonWriter& json, const QuotaReport& quota, bool has_only_use) {
  json.BeginObject().Field("flavor", quota.of.flavor).Field("resource", quota.of.resource);
  WriteAmount(json, "used", quota, quota.used);
  if (!has_only_use) {
    WriteAmount(json, "nominal", quota, quota.nominal);
    WriteAmount(json, "borrowed", quota, quota.borrowed);
    WriteAmount(json, "lent", quota, quota.lent);
    WriteAmount(json, "available", quota, quota.available);
    WriteAmount(json, "borrowing_limit", quota, quota.borrowing_limit);
    WriteAmount(json, "lending_limit", quota, quota.lending_limit);
  }
  json.EndObject();
}

void WriteReport(JsonWriter& json, const QueueReport& report) {
  const bool is_local = !report.ns.empty();
  json.BeginObject().Field("name", report.name);
  if (is_local) {
    json.Field("namespace", report.ns).Field("cluster_queue", report.parent);
  } else {
    json.FieldOrNull(report.is_cohort() ? "parent" : "cohort", report.parent);
  }
  if (!report.is_cohort()) json.Field("state", report.state).FieldOrNull("message", report.message);
  if (!report.strategy.empty()) json.Field("strategy", report.strategy);
  json.Field("running", report.load.running).Field("reserved", report.load.reserved);
  json.Field("pending", report.load.pending);
  WriteUnixTime(json, "oldest_waiting_since", report.load.oldest_wait);
  json.Key("quotas").BeginArray();
  for (const QuotaReport& quota : report.quotas) WriteQuota(json, quota, is_local);
  json.EndArray().EndObject();
}

void WriteNamedQueue(JsonWriter& json, const QueuesAnswer& answer) {
  json.Key("queue");
  if (!answer.queue) {
    json.Null();
    return;
  }
  const QueueName& queue = *answer.queue;
  const std::string_view kind = queue.is_local() ? "LocalQueue" : "ClusterQueue";
  json.BeginObject().Field("kind", answer.names_gang_queue ? "Queue" : kind).FieldOrNull("namespace", queue.ns);
  json.Field("name", queue.is_local() ? queue.local_queue : queue.cluster_queue);
  json.Field("cluster_queue", queue.cluster_queue).Field("positions_estimated", !answer.why_estimated.empty());
  json.FieldOrNull("why_estimated", answer.why_estimated).Field("truncated", answer.is_cut_short).EndObject();
}

}  // namespace

Reply ReplyOf(QueuesAnswer answer) {
  ReplyBuilder reply;
  std::vector<QueueReport> cohorts = std::exchange(answer.cohorts, {});
  std::vector<QueueReport> cluster_queues = std::exchange(answer.cluster_queues, {});
  std::vector<QueueReport> local_queues = std::exchange(answer.local_queues, {});
  std::vector<GangQueueReport> gang_queues = std::exchange(answer.gang_queues, {});
  std::vector<WorkloadRow> workloads = std::exchange(answer.workloads, {});
  reply.Add([answer = std::move(answer)](JsonWriter& json) {
    BeginAnswer(json, answer.observed_at, answer.errors);
    json.Field("installed", answer.is_installed).ArrayField("summary", answer.summary);
    answer.gpus.Write(json);
    WriteNamedQueue(json, answer);
  });
  reply.AddArray("cohorts", std::move(cohorts), WriteReport);
  reply.AddArray("cluster_queues", std::move(cluster_queues), WriteReport);
  reply.AddArray("local_queues", std::move(local_queues), WriteReport);
  reply.AddArray("gang_queues", std::move(gang_queues), WriteGangQueue);
  reply.AddArray("workloads", std::move(workloads), WriteWorkload);
  reply.Add([](JsonWriter& json) { json.EndObject(); });
  return reply.Build();
}

std::string_view QueuesSchema() {
  return R"json({"type": "object",
    "required": ["observed_at", "errors", "installed", "summary", "gpus", "gpu_quota", "queue", "cohorts",
                 "cluster_queues", "local_queues", "gang_queues", "workloads"],
    "properties": {
      "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
      "installed": {"type": "boolean"},
      "summary": {"type": "array", "items": {"type": "string"}},
      "gpus": {"type": ["object", "null"], "additionalProperties": {"type": "integer"}, "description":
        "capacity = running + starting + stopping + failing + outside_queues + unusable + free - overcommitted."},
      "gpu_quota": {"type": ["object", "null"], "additionalProperties": {"type": "integer"},
        "description": "reserved = on_nodes + unschedulable + awaiting_checks + without_pods. The last includes on_workers."},
      "queue": {"type": ["object", "null"], "description": "The queue that was named.",
        "required": ["kind", "namespace", "name", "cluster_queue", "positions_estimated", "why_estimated",
          "truncated"],
        "properties": {
        "kind": {"enum": ["ClusterQueue", "LocalQueue", "Queue"]}, "namespace": {"type": ["string", "null"]},
        "name": {"type": "string"}, "cluster_queue": {"type": "string"}, "positions_estimated": {"type": "boolean"},
        "why_estimated": {"type": ["string", "null"]},
        "truncated": {"type": "boolean", "description": "Whether limit left workloads out."}}},
      "cohorts": {"type": "array", "items": {"$ref": "#/components/schemas/Queue"}},
      "cluster_queues": {"type": "array", "items": {"$ref": "#/components/schemas/Queue"}},
      "local_queues": {"type": "array", "items": {"$ref": "#/components/schemas/Queue"}},
      "gang_queues": {"type": "array", "description": "Those of Volcano and KAI.", "items": {"type": "object",
        "required": ["scheduler", "name", "parent", "state", "weight", "priority", "running", "pending", "quotas"],
        "properties": {
        "scheduler": {"enum": ["volcano", "kai"]}, "name": {"type": "string"}, "parent": {"type": ["string", "null"]},
        "state": {"enum": ["open", "closing", "closed"]},
        "weight": {"type": ["integer", "null"]}, "priority": {"type": ["integer", "null"]},
        "running": {"type": ["integer", "null"]}, "pending": {"type": ["integer", "null"]},
        "quotas": {"type": "array", "items": {"type": "object", "description": "In cores, bytes or devices.",
          "required": ["resource", "allocated", "guaranteed", "deserved", "limit", "not_preemptible"],
          "properties": {
          "resource": {"type": "string"}, "allocated": {"type": "number"},
          "guaranteed": {"type": ["number", "null"], "description": "Volcano's guarantee, or KAI's quota."},
          "deserved": {"type": ["number", "null"]},
          "limit": {"type": ["number", "null"], "description": "Volcano's capability, or KAI's limit."},
          "not_preemptible": {"type": ["number", "null"]}}}}}}},
      "workloads": {"type": "array", "items": {"type": "object",
        "required": ["state", "position", "namespace", "name", "local_queue", "priority", "gpus", "admitted_at",
          "waiting_since", "run_id", "lifecycle", "cause", "summary", "expected_start"],
        "properties": {
        "state": {"enum": ["running", "reserved", "pending"]},
        "position": {"type": ["integer", "null"], "description": "1 is next in its ClusterQueue."},
        "namespace": {"type": "string"}, "name": {"type": "string"}, "local_queue": {"type": "string"},
        "priority": {"type": "integer"}, "gpus": {"type": ["integer", "null"]},
        "admitted_at": {"type": ["number", "null"], "description": "Unix seconds."},
        "waiting_since": {"type": ["number", "null"], "description": "Unix seconds."},
        "expected_start": {"$ref": "#/components/schemas/ExpectedStart"},
        "run_id": {"type": ["string", "null"]}, "submitter": {"type": ["string", "null"]},
        "lifecycle": {"anyOf": [{"$ref": "#/components/schemas/Lifecycle"}, {"type": "null"}]},
        "cause": {"type": ["string", "null"]}, "summary": {"type": ["string", "null"]}}}}}})json";
}

}  // namespace runlens
