#include "operations/operation.h"

namespace runlens {

std::string_view SharedSchemas() {
  return R"json({
  "Gaps": {"type": "array", "description": "Times, in Unix seconds, in which nothing was recording.",
    "items": {"type": "object", "required": ["from", "to"],
              "properties": {"from": {"type": "number"}, "to": {"type": "number"}}}},
  "UsageFigures": {"type": "object",
    "required": ["gpu_hours", "failed_gpu_hours", "preempted_gpu_hours", "waiting_hours", "measured_gpu_hours",
                 "idle_gpu_hours"], "properties": {
      "measured_gpu_hours": {"type": "number", "description": "The part of gpu_hours for which there were GPU metrics."},
      "idle_gpu_hours": {"type": "number", "description": "The part of that in stretches of --idle-after without work."},
      "gpu_hours": {"type": "number"}, "waiting_hours": {"type": "number"},
      "failed_gpu_hours": {"type": "number", "description": "A part of gpu_hours."},
      "preempted_gpu_hours": {"type": "number", "description": "Another part of gpu_hours."}}},
  "Usage": {"allOf": [{"$ref": "#/components/schemas/UsageFigures"}], "type": "object", "required": ["series"],
    "properties": {"series": {"type": "array", "description": "Empty without `step`.", "items": {
      "allOf": [{"$ref": "#/components/schemas/UsageFigures"}], "type": "object", "required": ["at"],
      "properties": {"at": {"type": "number", "description": "The step's start, in Unix seconds."}}}}}},
  "Errors": {"type": "array", "items": {"type": "string"}, "description": "What the answer lacks. Empty if it is whole."},
  "Clusters": {"type": "array", "description": "A merged reply has it too, with each cluster's own totals.", "items": {
    "type": "object", "required": ["name", "state", "error"], "properties": {
      "name": {"type": "string", "description": "That of its context."}, "error": {"type": ["string", "null"]},
      "state": {"enum": ["ok", "stale", "loading", "unavailable", "forbidden", "duplicate"]},
      "namespace": {"type": ["string", "null"]}, "total": {"type": "integer"}, "installed": {"type": "boolean"},
      "summary": {"type": ["string", "array"], "items": {"type": "string"}},
      "gaps": {"$ref": "#/components/schemas/Gaps"}, "recorded_since": {"type": ["number", "null"]}},
    "additionalProperties": {"type": ["object", "null"], "additionalProperties": {}}}},
  "Lifecycle": {"enum": ["failed", "waiting", "placed", "active", "ended"]},
  "Gpus": {
    "type": "object", "required": ["capacity", "used", "free", "unusable"],
    "description": "A figure is null when the nodes or pods that it needs could not be read.",
    "properties": {
      "capacity": {"type": ["integer", "null"]}, "used": {"type": ["integer", "null"]},
      "free": {"type": ["integer", "null"]}, "unusable": {"type": ["integer", "null"]},
      "slices": {"type": "integer", "description": "Of the capacity: parts of a card, and time slices. Absent for 0."},
      "counted_namespaces": {"type": "array", "items": {"type": "string"}, "description":
        "Only for a file that may lack the pods of other namespaces: those that the figures rest on."}}},
  "GpuUse": {"type": ["object", "null"], "description": "Of the devices that report it. Null is unknown.",
    "required": ["utilization", "memory_bytes", "power_watts", "idle_since", "devices"], "properties": {
      "utilization": {"type": ["number", "null"], "description": "The mean of the last five minutes, from 0 to 1."},
      "memory_bytes": {"type": ["integer", "null"]}, "power_watts": {"type": ["integer", "null"]},
      "idle_since": {"type": ["number", "null"], "description": "Unix seconds. Set while all of them are idle."},
      "devices": {"type": "integer", "description": "How many have series."}}},
  "Trace": {"type": "array", "items": {"type": ["number", "null"]},
    "description": "A mean for each series_step, oldest first, up to observed_at."},
  "Pod": {
    "type": "object", "required": ["name", "node", "role", "rank", "phase", "current", "restarts", "problem"],
    "properties": {
      "name": {"type": "string"}, "node": {"type": ["string", "null"]}, "role": {"type": ["string", "null"]},
      "rank": {"type": ["integer", "null"]}, "phase": {"type": "string"},
      "current": {"type": "boolean", "description": "False for a pod that was replaced or is on its way out."},
      "restarts": {"type": "integer"}, "problem": {"type": ["string", "null"]},
      "deleted": {"type": "boolean", "description": "This and the two times, in Unix seconds, come only from history."},
      "placed_at": {"type": ["number", "null"]}, "ended_at": {"type": ["number", "null"]}}},
  "Reference": {"type": "object", "required": ["kind", "namespace", "name", "run_id"], "properties": {
    "kind": {"type": "string"}, "namespace": {"type": ["string", "null"]}, "name": {"type": "string"},
    "run_id": {"type": ["string", "null"], "description": "Set for a run."},
    "missing": {"type": "boolean", "description": "True for a node or queue that does not exist, or was not read."}}},
  "Parts": {"type": "array", "description": "A text in pieces, with what each names or dates.",
    "items": {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"},
      "reference": {"$ref": "#/components/schemas/Reference"}, "time": {"type": "number"}}}},
  "ExpectedStart": {"type": ["object", "null"], "required": ["earliest", "likely", "latest", "basis", "after"],
    "description": "When Kueue should admit it, in Unix seconds. Null when nothing supports a time.",
    "properties": {
      "earliest": {"type": ["number", "null"]}, "likely": {"type": ["number", "null"]}, "latest": {"type": "number"},
      "basis": {"enum": ["limits", "history", "progress"], "description":
        "From limits there is only latest. Otherwise four starts in five fall between earliest and latest."},
      "after": {"type": ["string", "null"], "description": "The run whose end should let it start."}}},
  "Progress": {"type": ["object", "null"],
    "description": "Of an active run, from its logs. Null if they show none, or if the caller may not read them.",
    "required": ["step", "total", "unit", "steps_per_second", "last_step_at", "expected_end"],
    "properties": {
      "step": {"type": "integer"}, "total": {"type": ["integer", "null"]},
      "unit": {"enum": ["steps", "steps_in_epoch", "epochs"], "description": "What `step` and `total` count."},
      "steps_per_second": {"type": ["number", "null"]},
      "last_step_at": {"type": ["number", "null"], "description": "Unix seconds."},
      "expected_end": {"type": ["number", "null"], "description": "Unix seconds, at its recent pace."}}},
  "Why": {"type": "object",
    "required": ["run_id", "lifecycle", "final", "cause", "summary", "summary_parts", "culprit", "victims", "evidence",
                 "next_steps", "steps", "errors"],
    "properties": {
      "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
      "cluster": {"type": "string"}, "stale": {"type": "boolean"},
      "run_id": {"type": "string"}, "uid": {"type": "string"},
      "deleted_at": {"type": ["number", "null"], "description": "Unix seconds, for a run that only history has."},
      "lifecycle": {"$ref": "#/components/schemas/Lifecycle"}, "final": {"type": "boolean"},
      "cause": {"type": ["string", "null"]},
      "summary": {"type": "string", "description": "One sentence."},
      "gpu_use": {"$ref": "#/components/schemas/GpuUse"},
      "copies": {"type": "array", "description": "On a MultiKueue manager: the run's copies in the other clusters.",
        "items": {"type": "object", "required": ["cluster", "run_id", "lifecycle", "cause", "summary"], "properties": {
          "cluster": {"type": "string"}, "run_id": {"type": "string"}, "cause": {"type": ["string", "null"]},
          "lifecycle": {"$ref": "#/components/schemas/Lifecycle"}, "summary": {"type": "string"}}}},
      "summary_parts": {"$ref": "#/components/schemas/Parts"},
      "reason": {"type": "string", "description": "The same in a few words."},
      "culprit": {"type": ["object", "null"], "required": ["kind", "namespace", "name", "run_id"], "properties": {
        "kind": {"type": "string"}, "namespace": {"type": ["string", "null"]}, "name": {"type": "string"},
        "run_id": {"type": ["string", "null"]}, "missing": {"type": "boolean"}}},
      "progress": {"$ref": "#/components/schemas/Progress"},
      "victims": {"type": "array", "items": {"type": "string"}, "description": "Pods that died because another did."},
      "evidence": {"type": "array", "items": {"type": "object", 
        "required": ["source", "label", "text", "parts", "pod", "container"], "properties": {
        "source": {"type": "string"}, "label": {"type": ["string", "null"]}, "text": {"type": "string"},
        "parts": {"$ref": "#/components/schemas/Parts"}, "container": {"type": ["string", "null"]},
        "pod": {"type": ["string", "null"], "description": "Whose log it quotes."}}}},
      "next_steps": {"type": "array", "items": {"type": "string"}},
      "steps": {"type": "array", "description": "The next steps, typed.", "items": {"type": "object",
        "required": ["kind", "program", "text", "parts"], "properties": {"kind": {"enum": ["advice", "command"]},
          "parts": {"$ref": "#/components/schemas/Parts"},
          "program": {"type": ["string", "null"]}, "text": {"type": "string"}}}}}},
  "Queue": {
    "type": "object", "required": ["name", "running", "reserved", "pending", "oldest_waiting_since", "quotas"],
    "description": "A cohort, a ClusterQueue or a LocalQueue.",
    "properties": {
      "name": {"type": "string"}, "namespace": {"type": "string"}, "parent": {"type": ["string", "null"]},
      "cluster": {"type": "string"}, "stale": {"type": "boolean"},
      "cohort": {"type": ["string", "null"]}, "cluster_queue": {"type": "string"},
      "state": {"enum": ["active", "stopped", "draining", "inactive", "unknown"]},
      "message": {"type": ["string", "null"]}, "strategy": {"type": "string"},
      "running": {"type": "integer"}, "pending": {"type": "integer"},
      "reserved": {"type": "integer", "description": "Workloads that hold quota and wait for admission checks."},
      "oldest_waiting_since": {"type": ["number", "null"], "description": "Unix seconds."},
      "quotas": {"type": "array", "items": {
        "type": "object", "required": ["flavor", "resource", "used"],
        "description": "CPU is in cores, and memory in bytes. A LocalQueue has only used.",
        "properties": {
          "flavor": {"type": "string"}, "resource": {"type": "string"}, "used": {"type": "number"},
          "nominal": {"type": "number"}, "borrowed": {"type": "number"}, "lent": {"type": "number"},
          "available": {"type": "number"}, "borrowing_limit": {"type": ["number", "null"]},
          "lending_limit": {"type": ["number", "null"]}}}}}},
  "Sweep": {"type": "object", "required": ["observed_at", "errors", "namespace", "selector", "total", "summary", "groups"],
    "properties": {
      "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
      "namespace": {"type": ["string", "null"], "description": "The one that it covers. Null for all."},
      "selector": {"type": ["string", "null"]}, "total": {"type": "integer"},
      "summary": {"type": "string", "description": "One sentence."}, "clusters": {"$ref": "#/components/schemas/Clusters"},
      "groups": {"type": "array", "description": "Runs that fared alike, trouble first.", "items": {"type": "object",
        "required": ["lifecycle", "cause", "error", "pattern", "count", "summary", "run_ids", "example"],
        "properties": {
          "lifecycle": {"$ref": "#/components/schemas/Lifecycle"}, "cause": {"type": ["string", "null"]},
          "error": {"type": ["string", "null"], "description": "From the example's log."},
          "pattern": {"type": ["string", "null"], "description": "The line that they share, with # for what differs."},
          "cluster": {"type": "string"}, "stale": {"type": "boolean"},
          "count": {"type": "integer"}, "summary": {"type": "string", "description": "12 failed with KeyError"},
          "run_ids": {"type": "array", "items": {"type": "string"}},
          "example": {"allOf": [{"$ref": "#/components/schemas/Why"}], "type": "object",
            "required": ["expected_start"],
            "properties": {"expected_start": {"$ref": "#/components/schemas/ExpectedStart"}}}}}}}},
  "Run": {
    "type": "object",
    "required": ["run_id", "uid", "namespace", "kind", "name", "lifecycle", "final", "cause", "summary", "created_at",
                 "completed_at", "gpus", "pod_counts", "queue", "workloads"],
    "properties": {
      "cluster": {"type": "string", "description": "With several clusters: the name of its context."},
      "stale": {"type": "boolean", "description": "True if the server has lost touch with that cluster."},
      "run_id": {"type": "string"}, "uid": {"type": "string"}, "namespace": {"type": "string"},
      "kind": {"type": "string"}, "name": {"type": "string"},
      "lifecycle": {"$ref": "#/components/schemas/Lifecycle"},
      "final": {"type": "boolean", "description": "Over, as opposed to mendable in place."},
      "cause": {"type": ["string", "null"]}, "summary": {"type": "string"},
      "error": {"type": ["string", "null"], "description": "The error in its log, once a server has read that."},
      "submitter": {"type": ["string", "null"], "description": "As its labels or annotations claim."},
      "created_at": {"type": ["number", "null"], "description": "Unix seconds."},
      "completed_at": {"type": ["number", "null"], "description": "Unix seconds."},
      "gpus": {"type": "object",
        "required": ["requested", "held"],
        "properties": {"requested": {"type": "integer"}, "held": {"type": "integer"},
        "devices": {"type": "object", "additionalProperties": {"type": "integer"},
                    "description": "For OpenRL: what it holds, by names that the runs which share it have in common."}}},
      "display_name": {"type": ["string", "null"]}, "model": {"type": ["string", "null"]},
      "recipe_name": {"type": ["string", "null"]}, "fine_tuning_type": {"type": ["string", "null"]},
      "client_status": {"type": ["string", "null"]}, "runtime": {"type": ["string", "null"]},
      "session_ids": {"type": "array", "items": {"type": "string"}}, "session_live": {"type": "boolean"},
      "settings": {"type": "object"}, "shared_runtime": {"type": "boolean"},
      "pod_counts": {"type": "object", "required": ["wanted", "running", "total", "restarts"], "properties": {
        "wanted": {"type": "integer"}, "running": {"type": "integer"}, "total": {"type": "integer"},
        "restarts": {"type": "integer"}}},
      "queue": {"type": ["object", "null"],
        "required": ["local", "cluster", "position"],
        "properties": {
        "local": {"type": ["string", "null"]}, "cluster": {"type": ["string", "null"]},
        "position": {"type": ["integer", "null"], "description": "1 is next in its ClusterQueue. An estimate."}}},
      "workloads": {"type": "array", "items": {"type": "string"}},
      "deleted_at": {"type": ["number", "null"], "description": "Unix seconds, for a run that only history has."},
      "timeline": {"type": "array", "description": "Oldest first.", "items": {"type": "object",
        "required": ["at", "event", "detail"], "properties": {
          "at": {"type": "number", "description": "Unix seconds."}, "detail": {"type": ["string", "null"]},
          "event": {"type": "string",
                    "description": "created, admitted, started, evicted, restarted, failed, ended or deleted."}}}},
      "nodes": {"type": "array", "items": {"type": "string"}},
      "pods": {"type": "array", "items": {"$ref": "#/components/schemas/Pod"}}}}
})json";
}

}  // namespace runlens
