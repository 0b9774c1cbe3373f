#include <algorithm>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cluster/gpu_totals.h"
#include "operations/nodes/node_report.h"
#include "operations/reply.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {
namespace {

constexpr Kind kNodeKind[] = {Kind::kNode};

std::vector<Kind> KindsFor(bool is_one_node) {
  std::vector<Kind> kinds = {Kind::kNode,     Kind::kPod,         Kind::kOwner,
                             Kind::kWorkload, Kind::kDeviceSlice, Kind::kDeviceClaim};
  if (is_one_node) kinds.insert(kinds.end(), {Kind::kEvent, Kind::kDisruptionBudget});
  return kinds;
}

// A node's place in the list. Two systems can have a node of one name.
std::string PlaceOf(const Node& node) { return fmt::format("{} {}", node.name, static_cast<int>(node.system)); }

Result<std::string> ParseNodeCursor(std::string_view cursor) {
  std::string place = DecodeBase64(cursor).value_or("");
  if (cursor.empty() || Contains(place, " ")) return place;
  return Fail(Code::kInvalid, "cursor is not one that this route gave out");
}

Result<std::vector<const Node*>> ChooseNodes(const Snapshot& snapshot, std::string_view name) {
  std::vector<const Node*> nodes = snapshot.All<Node>();
  std::ranges::sort(nodes, {}, [](const Node* node) { return std::pair(node->name.view(), node->system); });
  if (name.empty()) return nodes;
  std::vector<std::string_view> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), [](const Node* node) { return node->name.view(); });
  std::erase_if(nodes, [&](const Node* node) { return node->name != name; });
  if (!nodes.empty()) return nodes;
  return Fail(Code::kNotFound, "no node \"{}\"{}", name, DidYouMean(name, names, 3));
}

Result<Reply> ListNodes(Services& services, const Request& request) {
  const Arguments& arguments = request.arguments;
  const Result<Selector> selector = Selector::Parse(arguments.Get("selector"));
  RETURN_IF_ERROR(selector);
  const Result<std::string> after = ParseNodeCursor(arguments.Get("cursor"));
  RETURN_IF_ERROR(after);
  const std::int64_t limit = arguments.GetInteger("limit").value_or(kDefaultLimit);
  const bool is_one_node = arguments.Has("name");

  Cluster& cluster = services.cluster;
  const std::vector<Kind> kinds = KindsFor(is_one_node);
  cluster.Fetch(kinds, Scope(), request.stop);
  std::string_view name = arguments.Get("name");
  if (name.starts_with("node/")) name = After(name, "/");
  const NodeFailures failures = FindNodeFailures(services.cluster, request.visibility, name, request.stop);
  const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
  if (const Result<void> read = cluster.CheckAnswerable(snapshot, kNodeKind, Scope()); !read) {
    if (!snapshot.IsForbidden(Kind::kNode)) return Failure(read.error());
    return Fail(read.error().code, "{}; `runlens runs -o wide` shows the nodes of your own runs", read.error().message);
  }
  if (cluster.IsRecorded() && !snapshot.WasRead(Kind::kNode))
    return Fail(Code::kUnavailable, "the input holds no nodes");
  const Result<std::vector<const Node*>> nodes = ChooseNodes(snapshot, name);
  RETURN_IF_ERROR(nodes);
  const GpuTotals gpus = GpuTotals::Of(cluster, snapshot);
  std::vector<std::string> errors = cluster.Gaps(snapshot, kinds, Scope());
  gpus.AddErrors(errors);
  gpus.AddRoomBasis(errors);
  errors.insert(errors.end(), failures.errors.begin(), failures.errors.end());

  std::vector<std::string> rows;
  const Node* last = nullptr;
  std::string next_cursor;
  for (const Node* node : *nodes) {
    if ((!after->empty() && PlaceOf(*node) <= *after) || !selector->Matches(node->labels)) continue;
    NodeReport report = NodeReport::Of(*node, snapshot, failures);
    report.lists_only_gpu_runs = arguments.GetBoolean("gpu_runs");
    if (arguments.GetBoolean("problems") && report.problems.empty()) continue;
    if (last != nullptr && std::ssize(rows) == limit) {
      next_cursor = EncodeBase64Url(PlaceOf(*last));
      break;
    }
    JsonWriter json;
    WriteNodeReport(json.BeginObject(), report, snapshot, gpus.knows_gpu_use());
    if (is_one_node) WriteNodeDetail(json, *node, snapshot, gpus.knows_pods);
    rows.push_back(json.EndObject().Take());
    last = node;
  }

  ReplyBuilder reply;
  reply.Add([now = snapshot.now(), errors, gpus](JsonWriter& json) {
    BeginAnswer(json, now, errors);
    gpus.Write(json);
  });
  reply.AddArray("nodes", std::move(rows), [](JsonWriter& json, const std::string& row) { json.Raw(row); });
  reply.Add([next_cursor](JsonWriter& json) { json.FieldOrNull("next_cursor", next_cursor).EndObject(); });
  return reply.Build();
}

constexpr std::string_view kReplySchema = R"json({"type": "object",
  "required": ["observed_at", "errors", "gpus", "nodes", "next_cursor"],
  "properties": {
    "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
    "gpus": {"$ref": "#/components/schemas/Gpus"}, "next_cursor": {"type": ["string", "null"]},
    "nodes": {"type": "array", "items": {"type": "object",
      "required": ["name", "system", "created_at", "ready", "schedulable", "problems", "accelerator", "gpu_capacity",
        "gpu_used", "gpu_free", "gpu_unusable", "gpu_missing", "taints", "health_labels", "runs", "suspect",
        "failed_runs"],
      "properties": {
      "name": {"type": "string"}, "system": {"enum": ["kubernetes", "nomad"]},
      "created_at": {"type": ["integer", "null"]}, "ready": {"type": "boolean"}, "schedulable": {"type": "boolean"},
      "problems": {"type": "array", "items": {"type": "string"}},
      "accelerator": {"type": ["string", "null"]}, "gpu_capacity": {"type": "integer"},
      "gpu_used": {"type": ["integer", "null"]}, "gpu_free": {"type": ["integer", "null"]},
      "gpu_unusable": {"type": ["integer", "null"]},
      "gpu_missing": {"type": "integer", "description": "Capacity minus allocatable."},
      "gpu_slices": {"type": "integer", "description": "How many of the capacity are parts of a card or time slices."},
      "taints": {"type": "array", "items": {"type": "string"}},
      "health_labels": {"type": "object", "additionalProperties": {"type": "string"}},
      "runs": {"type": "array", "items": {"type": "object",
        "required": ["run_id", "uid", "namespace", "name", "lifecycle", "pods", "gpus", "stopping"],
        "properties": {
        "run_id": {"type": "string"}, "uid": {"type": "string"},
        "namespace": {"type": "string"}, "name": {"type": "string"},
        "lifecycle": {"$ref": "#/components/schemas/Lifecycle"}, "pods": {"type": "integer"}, "gpus": {"type": "integer"},
        "stopping": {"type": "boolean", "description": "All its pods here are being deleted."}}}},
      "suspect": {"type": "boolean", "description": "Several different runs failed on it in ways that can be the node's fault."},
      "failed_runs": {"type": "array", "items": {"type": "string"}},
      "labels": {"type": "object", "additionalProperties": {"type": "string"},
                 "description": "This and what follows come only with `name`."},
      "conditions": {"type": "array", "items": {"type": "object",
        "required": ["type", "status", "problem", "reason", "message", "changed_at"],
        "properties": {
        "type": {"type": "string"}, "status": {"type": "string"}, "problem": {"type": "boolean"},
        "reason": {"type": ["string", "null"]}, "message": {"type": ["string", "null"]},
        "changed_at": {"type": ["integer", "null"]}}}},
      "resources": {"type": "array", "items": {"type": "object",
        "required": ["name", "capacity", "allocatable", "requested"],
        "properties": {
        "name": {"type": "string"}, "capacity": {"type": "string"}, "allocatable": {"type": "string"},
        "requested": {"type": ["string", "null"], "description": "Null if some pods were not read."}}}},
      "events": {"type": "array", "items": {"type": "object",
        "required": ["reason", "message", "count", "last_at"],
        "properties": {
        "reason": {"type": "string"}, "message": {"type": "string"}, "count": {"type": "integer"},
        "last_at": {"type": ["integer", "null"]}}}},
      "drain": {"type": "object",
        "required": ["blocked", "flags", "runs"],
        "properties": {
        "blocked": {"type": ["boolean", "null"], "description": "Null if the budgets or some pods were not read."},
        "flags": {"type": "array", "items": {"type": "string"}, "description": "The flags that kubectl drain would need."},
        "runs": {"type": "array", "items": {"type": "object",
          "required": ["run_id", "uid", "namespace", "name", "lifecycle", "pods", "gpus", "outcome", "reason",
            "stopping", "loses_data", "blocked_by", "slowed_by"],
          "properties": {
          "run_id": {"type": "string"}, "uid": {"type": "string"},
          "namespace": {"type": "string"}, "name": {"type": "string"},
          "lifecycle": {"$ref": "#/components/schemas/Lifecycle"}, "pods": {"type": "integer"}, "gpus": {"type": "integer"},
          "outcome": {"enum": ["lose", "fail", "strand", "unknown", "move", "wait", "stay"]},
          "reason": {"type": "string"}, "stopping": {"type": "boolean"},
          "loses_data": {"type": "boolean", "description": "Whether the data of an emptyDir volume would be lost."},
          "blocked_by": {"type": "array", "items": {"type": "string"}},
          "slowed_by": {"type": "array", "items": {"type": "string"}}}}}}}}}}}})json";

}  // namespace

const Operation& NodesOperation() {
  static const Operation kOperation{
      .name = "nodes",
      .help =
          "Lists nodes by name, each with its problems, GPUs and runs. With a name, gives that node in full, and "
          "what a drain would do to each run on it.",
      .parameters =
          {
              {.name = "name", .help = "Show only this node, in full.", .usage = "NAME"},
              {.name = "selector",
               .help = "Only nodes whose labels match this label selector.",
               .usage = "-l,--selector SELECTOR"},
              {.name = "problems",
               .help = "Only nodes that have a problem.",
               .type = Parameter::Type::kBoolean,
               .usage = "--problems"},
              {"gpu_runs", "In each node's `runs`, list only the runs that hold GPUs there.",
               Parameter::Type::kBoolean},
              {"limit", "The most nodes on a page. The default is 200, and 0 lists all.", Parameter::Type::kInteger},
              {"cursor", "The next_cursor of the page before."},
          },
      .reply_schema = kReplySchema,
      .handler = ListNodes,
      .shows = Shows::kNodes,
  };
  return kOperation;
}

}  // namespace runlens
