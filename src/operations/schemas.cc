#include "operations/operation.h"

namespace runlens {

std::string_view SharedSchemas() {
  return R"json({
  "Gaps": {"type": "array", "description": "Times, in Unix seconds, in which nothing was recording.",
    "items": {"type": "object", "required": ["from", "to"],
              "properties": {"from": {"type": "number"}, "to": {"type": "number"}}}},
  "UsageFigures": {"type": "object",
    "required": ["gpu_hours", "failed_gpu_hours", "preempted_gpu_hours", "waiting_hours"], "properties": {
      "gpu_hours": {"type": "number"}, "waiting_hours": {"type": "number"},
      "failed_gpu_hours": {"type": "number", "description": "A part of gpu_hours."},
      "preempted_gpu_hours": {"type": "number", "description": "Another part of gpu_hours."}}},
  "Usage": {"allOf": [{"$ref": "#/components/schemas/UsageFigures"}], "type": "object", "required": ["series"],
    "properties": {"series": {"type": "array", "description": "Empty without `step`.", "items": {
      "allOf": [{"$ref": "#/components/schemas/UsageFigures"}], "type": "object", "required": ["at"],
      "properties": {"at": {"type": "number", "description": "The step's start, in Unix seconds."}}}}}},
  "Errors": {"type": "array", "items": {"type": "string"}, "description": "What the answer lacks. Empty if it is whole."},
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
    "run_id": {"type": ["string", "null"], "description": "Set for a run."}}},
  "Parts": {"type": "array", "description": "A text in pieces, with what each names or dates.",
    "items": {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"},
      "reference": {"$ref": "#/components/schemas/Reference"}, "time": {"type": "number"}}}},
  "Why": {"type": "object",
    "required": ["run_id", "lifecycle", "final", "cause", "summary", "summary_parts", "culprit", "victims", "evidence",
                 "next_steps", "steps", "errors"],
    "properties": {
      "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
      "run_id": {"type": "string"}, "uid": {"type": "string"},
      "deleted_at": {"type": ["number", "null"], "description": "Unix seconds, for a run that only history has."},
      "lifecycle": {"$ref": "#/components/schemas/Lifecycle"}, "final": {"type": "boolean"},
      "cause": {"type": ["string", "null"]},
      "summary": {"type": "string", "description": "One sentence."},
      "summary_parts": {"$ref": "#/components/schemas/Parts"},
      "reason": {"type": "string", "description": "The same in a few words."},
      "culprit": {"type": ["object", "null"], "required": ["kind", "namespace", "name", "run_id"], "properties": {
        "kind": {"type": "string"}, "namespace": {"type": ["string", "null"]}, "name": {"type": "string"},
        "run_id": {"type": ["string", "null"]}}},
      "victims": {"type": "array", "items": {"type": "string"}, "description": "Pods that died because another did."},
      "evidence": {"type": "array", "items": {"type": "object", 
        "required": ["source", "label", "text", "parts", "pod", "container"], "properties": {
        "source": {"type": "string"}, "label": {"type": ["string", "null"]}, "text": {"type": "string"},
        "parts": {"$ref": "#/components/schemas/Parts"}, "container": {"type": ["string", "null"]},
        "pod": {"type": ["string", "null"], "description": "Whose log it quotes."}}}},
      "next_steps": {"type": "array", "items": {"type": "string"}},
      "steps": {"type": "array", "description": "The next steps, typed.", "items": {"type": "object",
        "required": ["kind", "program", "text"], "properties": {"kind": {"enum": ["advice", "command"]},
          "program": {"type": ["string", "null"]}, "text": {"type": "string"}}}}}},
  "Queue": {
    "type": "object", "required": ["name", "running", "reserved", "pending", "oldest_waiting_since", "quotas"],
    "description": "A cohort, a ClusterQueue or a LocalQueue.",
    "properties": {
      "name": {"type": "string"}, "namespace": {"type": "string"}, "parent": {"type": ["string", "null"]},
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
  "Run": {
    "type": "object",
    "required": ["run_id", "uid", "namespace", "kind", "name", "lifecycle", "final", "cause", "summary", "created_at",
                 "completed_at", "gpus", "pod_counts", "queue", "workloads"],
    "properties": {
      "run_id": {"type": "string"}, "uid": {"type": "string"}, "namespace": {"type": "string"},
      "kind": {"type": "string"}, "name": {"type": "string"},
      "lifecycle": {"$ref": "#/components/schemas/Lifecycle"},
      "final": {"type": "boolean", "description": "Over, as opposed to mendable in place."},
      "cause": {"type": ["string", "null"]}, "summary": {"type": "string"},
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
