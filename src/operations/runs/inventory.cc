#include "cluster/gpu_totals.h"
#include "cluster/read_runs.h"
#include "inventory/gpus.h"
#include "inventory/pod_health.h"
#include "operations/reply.h"
#include "operations/runs/openrl_fields.h"
#include "operations/runs/run_filter.h"
#include "operations/runs/run_list_notes.h"
#include "operations/services.h"
#include "operations/table.h"
#include "rights/redaction.h"

namespace runlens {
namespace {

struct NodeRow {
  Text name;
  bool ready;
  bool schedulable;
  bool openrl_enabled;
  NodeGpus gpus;
  bool knows_use;
};

struct ProblemPod {
  Text ns;
  Text name;
  Text node;
  std::string problem;
  std::int64_t restarts;
};

std::vector<NodeRow> NodeRows(const Snapshot& snapshot, bool knows_use) {
  std::vector<NodeRow> rows;
  for (const Node* node : snapshot.All<Node>()) {
    rows.push_back({node->name, node->is_ready(), !node->cordoned, node->labels.Get("openrl.io/enabled") == "true",
                    GpusOfNode(*node, snapshot), knows_use});
  }
  return rows;
}

void WriteNode(JsonWriter& json, const NodeRow& node) {
  const auto known = [&](Amount amount) { return node.knows_use ? std::optional(amount) : std::nullopt; };
  const GpuCount& count = node.gpus.count;
  json.BeginObject().Field("name", node.name).Field("ready", node.ready).Field("schedulable", node.schedulable);
  json.FieldOrNull("accelerator", node.gpus.accelerator).Field("gpu_capacity", count.capacity);
  json.Field("gpu_used", known(count.used)).Field("gpu_free", known(count.free));
  json.Field("gpu_unusable", known(count.unusable)).Field("openrl_enabled", node.openrl_enabled).EndObject();
}

// DaemonSets' pods count here, and so do those that are left of a deleted run.
std::vector<ProblemPod> ProblemPods(const Snapshot& snapshot, const Scope& scope) {
  const Snapshot whole = snapshot.Whole();  // A lost node is the pod's problem, whoever asks.
  std::vector<ProblemPod> pods;
  for (const Pod* pod : snapshot.All<Pod>()) {
    if (!scope.Contains(pod->system, pod->ns)) continue;
    std::string problem = DescribeProblem(*pod, whole);
    if (problem.empty()) continue;
    problem = RedactMessage(std::move(problem), snapshot.visibility(), snapshot.RunOf(*pod).get());
    pods.push_back({pod->ns, pod->name, pod->node, std::move(problem), pod->restarts()});
  }
  return pods;
}

void WriteProblemPod(JsonWriter& json, const ProblemPod& pod) {
  json.BeginObject().Field("namespace", pod.ns).Field("name", pod.name).FieldOrNull("node", pod.node);
  json.Field("problem", pod.problem).Field("restarts", pod.restarts).EndObject();
}

// Unlike the other operations it answers even when no source does, as OpenRL's inventory would.
Result<Reply> GetInventory(Services& services, const Request& request) {
  Cluster& cluster = services.cluster;
  const Result<RunFilter> filter = RunFilter::From(request, cluster);
  RETURN_IF_ERROR(filter);
  const Scope& scope = filter->scope();
  filter->Read(services.cluster, request.stop);
  if (cluster.CheckAnswerable(cluster.TakeSnapshot(request.visibility), kKindsThatMakeRuns, scope))
    ReadGpus(cluster, request.stop);

  const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
  const Result<void> answerable = cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, scope);
  const GpuTotals gpus = GpuTotals::Of(cluster, snapshot);
  RowMaker maker(services.cluster, snapshot);
  std::vector<RunRow> rows;
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (!filter->MayMatch(*run)) return true;
    if (RunRow row = maker.Make(run, Detail::kWithPods); filter->Matches(row)) rows.push_back(std::move(row));
    return true;
  });

  std::vector<std::string> errors =
      services.history.WithProblem(ErrorsOfRunList(cluster, snapshot, request.arguments, rows.empty()));
  gpus.AddErrors(errors);
  gpus.AddGpuBasis(errors);
  if (!answerable) errors = {answerable.error().message};

  ReplyBuilder reply;
  reply.Add([now = snapshot.now(), errors, available = answerable.has_value(),
             ns = NamespaceOf(cluster, scope)](JsonWriter& json) {
    BeginAnswer(json, now, errors);
    json.Field("available", available).FieldOrNull("namespace", ns);
  });
  std::vector<OpenRlPlacement> placements = PlacementsOf(rows);
  reply.AddArray("runs", std::move(rows), WriteRun);
  reply.AddArray("placements", std::move(placements), WritePlacement);
  reply.Add([available = PodsWereListed(cluster, snapshot, scope), gpus](JsonWriter& json) {
    gpus.Write(json.Key("cluster").BeginObject().Field("available", available));
  });
  reply.AddArray("nodes", NodeRows(snapshot, gpus.knows_gpu_use()), WriteNode);
  reply.AddArray("pods", ProblemPods(snapshot, scope), WriteProblemPod);
  reply.Add([](JsonWriter& json) { json.EndObject().EndObject(); });
  return reply.Build();
}

}  // namespace

const Operation& InventoryOperation() {
  static const Operation kOperation{
      .name = "inventory",
      .help = "Every run with its pods and nodes, and the cluster: its GPUs, nodes and problem pods. Not paged.",
      .parameters = RunFilter::Parameters(),
      .reply_schema = R"json({"type": "object", "required": ["observed_at", "errors", "runs", "cluster"],
        "properties": {
          "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "runs": {"type": "array", "items": {"$ref": "#/components/schemas/Run"}},
          "available": {"type": "boolean", "description": "False when no source could be read."},
          "namespace": {"type": ["string", "null"], "description": "The one that the runs cover. Null for all."},
          "placements": {"type": "array", "description": "OpenRL's Workloads that hold GPUs.", "items": {
            "type": "object", "properties": {
              "namespace": {"type": "string"}, "name": {"type": "string"}, "role": {"type": "string"},
              "node": {"type": ["string", "null"]}, "pod": {"type": ["string", "null"]},
              "gpu_uuids": {"type": "array", "items": {"type": "string"}}, "placed_at": {"type": "number"},
              "run_ids": {"type": "array", "items": {"type": "string"}}}}},
          "cluster": {"type": "object", "required": ["available", "gpus", "nodes", "pods"], "properties": {
            "available": {"type": "boolean", "description": "Whether pods were listed."},
            "gpus": {"$ref": "#/components/schemas/Gpus"},
            "nodes": {"type": "array", "items": {"type": "object", "properties": {
              "name": {"type": "string"}, "ready": {"type": "boolean"}, "schedulable": {"type": "boolean"},
              "accelerator": {"type": ["string", "null"]}, "gpu_capacity": {"type": "integer"},
              "gpu_used": {"type": ["integer", "null"]}, "gpu_free": {"type": ["integer", "null"]},
              "gpu_unusable": {"type": ["integer", "null"]}, "openrl_enabled": {"type": "boolean"}}}},
            "pods": {"type": "array", "items": {"type": "object", "properties": {
              "namespace": {"type": "string"}, "name": {"type": "string"}, "node": {"type": ["string", "null"]},
              "problem": {"type": "string"}, "restarts": {"type": "integer"}}}}}}}})json",
      .handler = GetInventory,
      .shows = Shows::kRunsAndLogs,
  };
  return kOperation;
}

}  // namespace runlens
