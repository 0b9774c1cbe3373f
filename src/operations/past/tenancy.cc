#include "operations/past/tenancy.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "history/identity/cluster_marks.h"
#include "history/store/tags.h"
#include "model/namespace.h"
#include "model/openrl.h"
#include "operations/past/recorded_row.h"
#include "operations/services.h"
#include "rights/redaction.h"

namespace runlens {
namespace {

// The watch of namespaces can lag behind the review that lets a new tenant in. Past this many it has to do.
constexpr std::size_t kMostNamespacesToAskFor = 16;

struct Tenant {
  std::string uid;
  Time since = Time::max();  // A namespace that is gone has none.
  bool is_known = true;
};

std::optional<Tenant> TenantInInventory(const Cluster& cluster, const std::string& ns) {
  const Snapshot snapshot = cluster.TakeSnapshot();
  const auto* space = snapshot.Find<Namespace>({}, ns);
  // A recording's times say nothing about the rights that a live cluster gives.
  if (cluster.IsRecorded()) return Tenant{space == nullptr ? "" : space->uid.str(), Time()};
  if (!snapshot.IsComplete(Kind::kNamespace)) return std::nullopt;
  return space == nullptr ? Tenant() : Tenant{space->uid.str(), space->created_at};
}

// Whatever is in a namespace now was made by its present tenant.
Tenant TenantOfLiveRuns(const Cluster& cluster, const std::string& ns) {
  Tenant tenant{.is_known = false};
  const Snapshot snapshot = cluster.TakeSnapshot();
  if (!snapshot.IsComplete(Kind::kPod, ns)) return tenant;
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (run->system == System::kKubernetes && run->ns == ns && run->kind != kOpenRlKind)
      tenant.since = std::min(tenant.since, run->created_at);
    return true;
  });
  return tenant;
}

Tenant TenantOf(const Cluster& cluster, const std::string& ns, bool prefers_inventory, const std::stop_token& stop) {
  const std::optional<Tenant> in_inventory = TenantInInventory(cluster, ns);
  if (cluster.kubernetes() != nullptr && (!prefers_inventory || !in_inventory)) {
    if (const auto space = AskForNamespace(cluster, ns, stop))
      return *space ? Tenant{(*space)->uid, (*space)->created_at} : Tenant();
  }
  return in_inventory ? *in_inventory : TenantOfLiveRuns(cluster, ns);
}

std::set<std::string> NamespacesWithOwnRights(const Visibility& visibility) {
  std::set<std::string> names;
  for (const Visibility::Namespaces* granted : {&visibility.grants().runs, &visibility.grants().logs}) {
    const auto some = granted->some.find(System::kKubernetes);
    if (!granted->all && some != granted->some.end()) names.insert(some->second.begin(), some->second.end());
  }
  return names;
}

}  // namespace

Result<PastVisibility> PastVisibility::Of(Services& services, HistoryStore& store, const Request& request) {
  PastVisibility past;
  past.visibility_ = request.visibility;
  const std::set<std::string> names = NamespacesWithOwnRights(request.visibility);
  if (names.empty()) return past;
  std::map<std::string, std::string> uids;
  for (const std::string& ns : names) {
    const Tenant tenant = TenantOf(services.cluster, ns, names.size() > kMostNamespacesToAskFor, request.stop);
    past.tenant_since_[ns] = WholeSeconds(tenant.since);
    if (!tenant.uid.empty()) uids[ns] = tenant.uid;
    if (!tenant.is_known) {
      past.doubts_.push_back(fmt::format(
          "this server cannot read the namespace {}, so runs older than those that it has now are left out", ns));
    }
  }
  // Times alone cannot tell within one second, or across a clock that was set back.
  const Result<void> read = store.Read([&](Database& database) -> Result<void> {
    for (const auto& [ns, uid] : uids) {
      const Result<Time> newest = NewestRunOfOtherTenants(database, ns, uid);
      RETURN_IF_ERROR(newest);
      if (IsSet(*newest)) past.tenant_since_[ns] = std::max(past.tenant_since_[ns], *newest + 1s);
    }
    return {};
  });
  RETURN_IF_ERROR(read);
  return past;
}

bool PastVisibility::IsOfFormerTenant(const RunRecord& record) const {
  const auto since = tenant_since_.find(record.ns);
  return record.system != System::kNomad && since != tenant_since_.end() && record.created_at < since->second;
}

bool PastVisibility::Sees(const RunRecord& record) const {
  return visibility_.SeesAllRuns() || (visibility_.SeesRuns(record.system, record.ns) && !IsOfFormerTenant(record));
}

bool PastVisibility::HidesLogsOf(const RunRecord& record) const {
  return !visibility_.grants().logs.all && IsOfFormerTenant(record);
}

void PastVisibility::Redact(RunRecord& record) const {
  if (!HidesLogsOf(record)) return;
  Visibility::Grants grants = visibility_.grants();
  grants.logs = {};
  const Visibility without_logs(std::move(grants));
  const RunPtr run = RunOfRecord(record);
  record.head.status.reason = runlens::Redact(record.head.status.reason, *run, without_logs);
  for (PodRecord& pod : record.pods) pod.problem = RedactMessage(pod.problem, without_logs, run.get());
  if (!record.failure) return;
  record.failure->verdict = *RedactedVerdict(record.failure->verdict, *run, without_logs);
  record.failure->log_pod.clear();
}

Result<void> PastVisibility::Narrow(Database& database, const Scope& scope, HistoryQuery& query) const {
  const auto stored = LoadNamespaces(database);
  RETURN_IF_ERROR(stored);
  std::vector<std::string> tags;
  for (const auto& [system, ns] : *stored) {
    if (scope.Contains(system, ns) && visibility_.SeesRuns(system, ns)) tags.push_back(NamespaceTag(system, ns));
  }
  // Another namespace can be stored before the last page is read.
  if (tags.size() < stored->size() || !visibility_.SeesAllRuns()) query.tags.push_back(std::move(tags));
  if (visibility_.SeesAllRuns()) return {};
  for (const auto& [ns, since] : tenant_since_)
    query.tagged_since[NamespaceTag(System::kKubernetes, ns)] = ToUnixSeconds(since);
  return {};
}

Result<std::set<std::int64_t>> PastVisibility::FormerTenantsRuns(Database& database) const {
  std::set<std::int64_t> row_ids;
  if (visibility_.SeesAllRuns()) return row_ids;
  for (const auto& [ns, since] : tenant_since_) {
    const auto runs = FindRuns(
        database,
        {.tags = {{NamespaceTag(System::kKubernetes, ns)}}, .after = {ToUnixSeconds(since), 0}, .limit = INT32_MAX});
    RETURN_IF_ERROR(runs);
    for (const HistoryPosition& run : *runs) row_ids.insert(run.row_id);
  }
  return row_ids;
}

// A group of pods is known by its name alone, and a pod can name any UID as its owner's.
bool IsFormerTenants(Services& services, const RunRecord& record, const Run& run) {
  if (!services.gate.IsGuarded() || run.system == System::kNomad || record.created_at >= WholeSeconds(run.created_at))
    return false;
  return record.created_at < WholeSeconds(TenantOf(services.cluster, record.ns, false, {}).since);
}

}  // namespace runlens
