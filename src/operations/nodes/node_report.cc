#include "operations/nodes/node_report.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "base/secrets/secrets.h"
#include "base/text/wording.h"
#include "diagnose/gpu_faults.h"
#include "nodes/drain.h"
#include "operations/reply.h"
#include "rights/redaction.h"

namespace runlens {
namespace {

constexpr std::size_t kMostEvents = 10;

Amount MissingGpus(const NodeGpus& gpus) { return gpus.count.capacity - gpus.allocatable - gpus.tainted; }

std::string Quote(const Text& message, const Snapshot& snapshot) {
  return RedactMessage(MaskSecrets(message), snapshot.visibility());
}

void AddConditionProblems(const Node& node, std::vector<std::string>& problems) {
  if (!node.is_ready()) problems.emplace_back("NotReady");
  for (const Condition& condition : node.conditions) {
    if (condition.type == "Ready" || !IsProblem(condition)) continue;
    const std::optional<std::string> fault = ReadGpuFault(condition);
    problems.push_back(ProblemName(condition) + (fault && condition.type != *fault ? ": " + *fault : ""));
  }
}

void WriteTenant(JsonWriter& json, const Tenant& tenant, const Snapshot& snapshot) {
  const Run& run = *tenant.run;
  json.Field("run_id", run.id).Field("uid", run.uid).Field("namespace", run.ns).Field("name", run.name);
  json.Field("lifecycle", LifecycleName(run.lifecycle)).Field("pods", tenant.pods.size());
  json.Field("gpus", GpusOfPods(tenant.pods, snapshot)).Field("stopping", tenant.is_stopping());
}

void WriteResources(JsonWriter& json, const Node& node, const Snapshot& snapshot, bool knows_pods) {
  json.Key("resources").BeginArray();
  for (const auto& [resource, capacity] : node.capacity) {
    if (capacity == 0) continue;
    json.BeginObject().Field("name", resource).Field("capacity", FormatAmount(resource, capacity));
    json.Field("allocatable", FormatAmount(resource, node.allocatable.Get(resource)));
    json.FieldOrNull("requested", knows_pods ? FormatAmount(resource, snapshot.RequestedOn(node).Get(resource)) : "");
    json.EndObject();
  }
  json.EndArray();
}

void WriteEvents(JsonWriter& json, const Node& node, const Snapshot& snapshot) {
  // The kubelet's events give the node's name where its UID belongs, so they are joined by name and time.
  std::vector<const Event*> events = snapshot.All<Event>();
  std::erase_if(events, [&](const Event* event) {
    return event->subject_kind != "Node" || event->subject_name != node.name || event->last_at < node.created_at;
  });
  std::ranges::sort(events, std::greater(), &Event::last_at);
  json.Key("events").BeginArray();
  for (const Event* event : events | std::views::take(kMostEvents)) {
    json.BeginObject().Field("reason", event->reason).Field("message", Quote(event->message, snapshot));
    WriteUnixTime(json.Field("count", event->count), "last_at", event->last_at);
    json.EndObject();
  }
  json.EndArray();
}

void WriteDrain(JsonWriter& json, const Node& node, const Snapshot& snapshot, bool knows_pods) {
  const std::vector<DrainEffect> effects = ForecastDrain(node, snapshot);
  const bool is_blocked = std::ranges::any_of(effects, [](const DrainEffect& e) { return !e.blocked_by.empty(); });
  const bool is_known =
      is_blocked || node.system != System::kKubernetes || (knows_pods && snapshot.WasRead(Kind::kDisruptionBudget));
  json.Key("drain").BeginObject().Field("blocked", is_known ? std::optional(is_blocked) : std::nullopt);
  json.ArrayField("flags", DrainFlags(node, snapshot)).Key("runs").BeginArray();
  for (const DrainEffect& effect : effects) {
    WriteTenant(json.BeginObject(), effect.tenant, snapshot);
    json.Field("outcome", FateName(effect.fate)).Field("reason", effect.reason).Field("loses_data", effect.loses_data);
    json.ArrayField("blocked_by", effect.blocked_by).ArrayField("slowed_by", effect.slowed_by).EndObject();
  }
  json.EndArray().EndObject();
}

}  // namespace

NodeReport NodeReport::Of(const Node& node, const Snapshot& snapshot, const NodeFailures& failures) {
  NodeReport row{&node, GpusOfNode(node, snapshot)};
  if (const auto runs = failures.by_node.find({node.system, node.name}); runs != failures.by_node.end())
    row.failed_runs = runs->second;
  AddConditionProblems(node, row.problems);
  if (const Amount missing = MissingGpus(row.gpus); missing > 0) {
    row.problems.push_back(Count(missing, "GPU") + " missing");
  }
  if (row.gpus.tainted > 0) {
    row.problems.push_back(fmt::format("{} tainted {}", Count(row.gpus.tainted, "GPU"), row.gpus.taint.ToString()));
  }
  if (const std::int64_t unhealthy = std::ssize(UnhealthyDevicesOn(node, snapshot)); unhealthy > 0) {
    row.problems.push_back(Count(unhealthy, "device") + " unhealthy");
  }
  for (const auto& [key, value] : node.labels) {
    if (IsHealthLabel(key) && IsFailedResult(value)) row.problems.push_back(fmt::format("{}={}", key, value));
  }
  if (row.failed_runs.size() >= kSeveralRuns) {
    row.problems.push_back(fmt::format("{} runs failed here", row.failed_runs.size()));
  }
  return row;
}

void WriteNodeReport(JsonWriter& json, const NodeReport& row, const Snapshot& snapshot, bool knows_gpu_use) {
  const Node& node = *row.node;
  const GpuCount& count = row.gpus.count;
  const auto known = [&](Amount amount) { return knows_gpu_use ? std::optional(amount) : std::nullopt; };
  json.Field("name", node.name).Field("system", node.system == System::kNomad ? "nomad" : "kubernetes");
  WriteUnixTime(json, "created_at", node.created_at);
  json.Field("ready", node.is_ready()).Field("schedulable", !node.cordoned).ArrayField("problems", row.problems);
  json.FieldOrNull("accelerator", row.gpus.accelerator).Field("gpu_capacity", count.capacity);
  json.Field("gpu_used", known(count.used)).Field("gpu_free", known(count.free));
  json.Field("gpu_unusable", known(count.unusable)).Field("gpu_missing", MissingGpus(row.gpus));
  json.Field("gpu_slices", count.slices).Key("taints").BeginArray();
  for (const Taint& taint : node.taints) json.Value(taint.ToString());
  json.EndArray().Key("health_labels").BeginObject();
  for (const auto& [key, value] : node.labels) {
    if (IsHealthLabel(key)) json.Field(key, value);
  }
  json.EndObject().Key("runs").BeginArray();
  for (const Tenant& tenant : TenantsOf(node, snapshot)) {
    if (row.lists_only_gpu_runs ? GpusOfPods(tenant.pods, snapshot) == 0 : tenant.run->is_background) continue;
    WriteTenant(json.BeginObject(), tenant, snapshot);
    json.EndObject();
  }
  json.EndArray().Field("suspect", row.failed_runs.size() >= kSeveralRuns).Key("failed_runs").BeginArray();
  for (const RunPtr& run : row.failed_runs) json.Value(run->id);
  json.EndArray();
}

void WriteNodeDetail(JsonWriter& json, const Node& node, const Snapshot& snapshot, bool knows_pods) {
  json.Key("labels").BeginObject();
  for (const auto& [key, value] : node.labels) json.Field(key, value);
  json.EndObject().Key("conditions").BeginArray();
  for (const Condition& condition : node.conditions) {
    json.BeginObject().Field("type", condition.type).Field("status", condition.status);
    json.Field("problem", IsProblem(condition)).FieldOrNull("reason", condition.reason);
    WriteUnixTime(json.FieldOrNull("message", Quote(condition.message, snapshot)), "changed_at", condition.changed_at);
    json.EndObject();
  }
  json.EndArray();
  WriteResources(json, node, snapshot, knows_pods);
  WriteEvents(json, node, snapshot);
  WriteDrain(json, node, snapshot, knows_pods);
}

}  // namespace runlens
