#include "operations/queues/running_workloads.h"

#include <algorithm>

#include "cluster/cluster.h"
#include "model/queue.h"
#include "operations/reply.h"

namespace runlens {
namespace {

struct Item {
  Text ns;
  Text name;
  Time created_at;
  SharedList<OwnerRef> owners;
  std::int32_t priority = 0;
  Text local_queue;
  Time admitted_at;
};

void WriteItem(JsonWriter& json, const Item& item) {
  json.BeginObject().Key("metadata").BeginObject().Field("name", item.name).Field("namespace", item.ns);
  json.FieldOrNull("creationTimestamp", IsSet(item.created_at) ? FormatRfc3339(item.created_at) : "");
  if (!item.owners.empty()) {
    json.Key("ownerReferences").BeginArray();
    for (const OwnerRef& owner : item.owners) {
      json.BeginObject().Field("apiVersion", owner.api_version).Field("kind", owner.kind);
      json.Field("name", owner.name).Field("uid", owner.uid).EndObject();
    }
    json.EndArray();
  }
  json.EndObject().Field("priority", item.priority).Field("localQueueName", item.local_queue);
  json.FieldOrNull("admissionTime", IsSet(item.admitted_at) ? FormatRfc3339(item.admitted_at) : "").EndObject();
}

Result<void> CheckCurrent(const Cluster& cluster, const Snapshot& snapshot, Kind kind, std::string_view ns) {
  if (snapshot.IsComplete(kind, ns)) return {};
  const std::vector<std::string> gaps = cluster.Gaps(snapshot, std::span(&kind, 1), Scope(ns));
  if (!gaps.empty()) return Fail(Code::kUnavailable, "runlens has no current view: {}", gaps.front());
  return Fail(Code::kUnavailable, "runlens does not read the {} of {}",
              kind == Kind::kWorkload ? "Workloads" : "queues",
              ns.empty() ? "the whole cluster" : fmt::format("namespace {}", ns));
}

}  // namespace

Result<Reply> ListRunningWorkloads(const Cluster& cluster, const RunningWorkloadsQuery& query) {
  const bool is_local = !query.ns.empty();
  const Snapshot snapshot = cluster.TakeSnapshot();
  RETURN_IF_ERROR(CheckCurrent(cluster, snapshot, is_local ? Kind::kLocalQueue : Kind::kClusterQueue, query.ns));
  const bool exists = is_local ? snapshot.Find<LocalQueue>(query.ns, query.queue) != nullptr
                               : snapshot.Find<ClusterQueue>({}, query.queue) != nullptr;
  if (!exists) {
    return Fail(Code::kNotFound, "{}.{} \"{}\" not found", is_local ? "localqueue" : "clusterqueue", kVisibilityGroup,
                query.queue);
  }
  RETURN_IF_ERROR(CheckCurrent(cluster, snapshot, Kind::kWorkload, query.ns));

  std::span<const QueueEntry> page =
      is_local ? snapshot.AdmittedByLocalQueue(query.ns, query.queue) : snapshot.AdmittedByClusterQueue(query.queue);
  page = page.subspan(std::min(query.offset, page.size()));
  page = page.first(std::min(query.limit, page.size()));
  std::vector<Item> items;
  items.reserve(page.size());
  for (const QueueEntry& entry : page) {
    const Workload& workload = *entry.workload;
    items.push_back({workload.ns, workload.name, workload.created_at, workload.owners, workload.priority,
                     workload.local_queue, entry.since});
  }

  ReplyBuilder reply;
  reply.Add([](JsonWriter& json) {
    json.BeginObject().Field("kind", "RunningWorkloadsSummary");
    json.Field("apiVersion", fmt::format("{}/{}", kVisibilityGroup, kVisibilityVersion)).Key("metadata").Raw("{}");
  });
  reply.AddArray("items", std::move(items), WriteItem);
  reply.Add([](JsonWriter& json) { json.EndObject(); });
  return reply.Build();
}

}  // namespace runlens
