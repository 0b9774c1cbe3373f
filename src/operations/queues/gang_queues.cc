#include "operations/queues/gang_queues.h"

#include <algorithm>
#include <ranges>
#include "base/text/strings.h"
#include "inventory/accelerators.h"
#include "inventory/pod_health.h"
#include "operations/runs/run_row.h"
#include "queues/gang_index.h"

namespace runlens {

namespace {

bool HoldsNodes(const RunPtr& run) {
  return std::ranges::any_of(run->pods, [](const RunPod& member) { return member.pod->holds_resources(); });
}

}  // namespace

std::vector<GangQueueReport> ReportGangQueues(const Snapshot& snapshot) {
  GangIndex index(snapshot);
  std::vector<GangQueueReport> reports;
  for (const auto& [name, queue] : index.queues()) {
    GangQueueReport& report = reports.emplace_back(GangQueueReport{*queue});
    std::ranges::stable_partition(report.queue.quotas,
                                  [](const GangQuota& quota) { return IsAccelerator(quota.resource); });
    if (!snapshot.WasRead(Kind::kPod)) continue;
    report.running = std::ranges::count_if(index.RunsIn(name), HoldsNodes);
    report.pending = std::ssize(index.RunsIn(name)) - *report.running;
  }
  return reports;
}

void WriteGangQueue(JsonWriter& json, const GangQueueReport& report) {
  const GangQueue& queue = report.queue;
  json.BeginObject().Field("scheduler", ToLower(SchedulerName(queue.scheduler))).Field("name", queue.name);
  json.FieldOrNull("parent", queue.parent).Field("state", queue.is_closed() ? ToLower(queue.state) : "open");
  json.Field("weight", queue.weight).Field("priority", queue.priority);
  json.Field("running", report.running).Field("pending", report.pending).Key("quotas").BeginArray();
  for (const GangQuota& quota : queue.quotas) {
    json.BeginObject().Field("resource", quota.resource).Field("allocated", quota.allocated);
    json.Field("guaranteed", quota.guaranteed).Field("deserved", quota.deserved).Field("limit", quota.limit);
    json.Field("not_preemptible",
               queue.scheduler == GangScheduler::kKai ? std::optional(quota.not_preemptible) : std::nullopt);
    json.EndObject();
  }
  json.EndArray().EndObject();
}

std::vector<WorkloadRow> ListRunsIn(const GangQueue& queue, bool running, Cluster& cluster, const Snapshot& snapshot) {
  GangIndex index(snapshot);
  RowMaker maker(cluster, snapshot);
  std::vector<WorkloadRow> rows;
  for (const RunPtr& run : std::views::reverse(index.RunsIn({queue.scheduler, queue.name}))) {
    if (HoldsNodes(run) != running) continue;
    RunRow made = maker.Make(run);
    WorkloadRow& row = rows.emplace_back(WorkloadRow{.state = running ? "running" : "pending",
                                                     .ns = run->ns,
                                                     .name = run->name,
                                                     .local_queue = index.QueueOf(*run).value_or(GangQueueName()).name,
                                                     .gpus = running ? run->gpus_held : run->gpus_requested,
                                                     .waiting_since = running ? Time{} : run->created_at,
                                                     .run = run,
                                                     .cause = made.cause,
                                                     .summary = std::move(made.summary)});
    for (const RunPod& member : run->pods) {
      row.priority = member.pod->spec->priority;
      if (member.pod->holds_resources()) row.admitted_at = EarlierOf(row.admitted_at, member.pod->bound_at);
    }
  }
  return rows;
}

}  // namespace runlens
