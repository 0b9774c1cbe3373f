#include "cluster/read_runs.h"

#include <algorithm>
#include <set>

#include "base/text/strings.h"
#include "diagnose/diagnoser.h"
#include "inventory/multikueue.h"
#include "model/openrl.h"
#include "model/queue.h"
#include "queues/gang_index.h"
#include "queues/queue_order.h"
#include "queues/quota_tree.h"

namespace runlens {
namespace {

// Past this many, one list of all namespaces is cheaper than one for each.
constexpr std::size_t kMostNamespaces = 6;

// What ReadRivals can go on to fetch.
constexpr Kind kKindsOfRivals[] = {
    Kind::kLocalQueue, Kind::kWorkload,  Kind::kPod,           Kind::kDeviceClaim,
    Kind::kGang,       Kind::kGangQueue, Kind::kPriorityClass, Kind::kWorkloadPriorityClass};

// Those, and what ReadWhatExplains can. A question that reads no queues is not about a wait.
std::vector<Kind> LikelyAfterOneRun(std::span<const Kind> read_first) {
  if (std::ranges::count(read_first, Kind::kClusterQueue) == 0) return {};
  std::vector<Kind> kinds(std::begin(kKindsOfRivals), std::end(kKindsOfRivals));
  kinds.insert(kinds.end(), {Kind::kOwner, Kind::kKueueConfig, Kind::kMultiKueueCluster, Kind::kMultiKueueConfig});
  return kinds;
}

bool IsUnscheduled(const RunPod& member) {
  return member.health == PodHealth::kUnbound && member.pod->spec->scheduling_gates.empty();
}

bool LacksDevices(const RunPod& member) {
  const Condition* scheduled = IsUnscheduled(member) ? member.pod->FindCondition("PodScheduled") : nullptr;
  return scheduled != nullptr && Contains(scheduled->message, "cannot allocate all claims");
}

bool NeedsTopology(const WorkloadPtr& workload) {
  const auto has_level = [](const PodSet& set) { return !set.required_topology.empty(); };
  return workload->is_pending() && std::ranges::any_of(workload->pod_sets, has_level);
}

// Those that feed the cohorts of `cluster_queues`. Just "" if that is too many.
std::set<std::string> NamespacesFeeding(const std::set<Text>& cluster_queues, const Snapshot& snapshot) {
  QueueOrder order(snapshot);
  QuotaTree quota(snapshot);
  std::set<const QuotaNode*> roots;
  for (const Text& name : cluster_queues) {
    if (const QuotaNode* queue = quota.FindQueue(name)) roots.insert(&queue->root());
  }
  std::set<std::string> namespaces;
  for (const QuotaNode* root : roots) {
    for (const QuotaNode* queue : root->Queues()) {
      for (const LocalQueue* local : order.LocalQueuesOf(queue->name())) namespaces.insert(local->ns.str());
    }
  }
  return namespaces.size() > kMostNamespaces ? std::set<std::string>{""} : namespaces;
}

// Those that feed the cohorts in which `runs` wait.
std::set<std::string> NamespacesOfRivals(const std::vector<RunPtr>& runs, const Snapshot& snapshot) {
  QueueOrder order(snapshot);
  std::set<Text> queues;
  for (const RunPtr& run : runs) {
    for (const WorkloadPtr& workload : run->workloads) {
      if (workload->is_pending()) queues.insert(order.ClusterQueueOf(*workload));
    }
  }
  return NamespacesFeeding(queues, snapshot);
}

void ReadRivals(Cluster& cluster, const std::vector<RunPtr>& runs, const std::stop_token& stop) {
  bool any_queued = false;
  bool needs_all_pods = false;
  bool needs_all_claims = false;
  std::vector<Need> needs;
  for (const RunPtr& run : runs) {
    any_queued |= std::ranges::any_of(run->workloads, &Workload::is_pending);
    needs_all_pods |=
        std::ranges::any_of(run->pods, IsUnscheduled) || std::ranges::any_of(run->workloads, NeedsTopology);
    needs_all_claims |= std::ranges::any_of(run->pods, LacksDevices);
    if (MayWaitAsGang(*run)) needs.insert(needs.end(), {{Kind::kGang}, {Kind::kGangQueue}});
    if (run->workloads.empty() && !run->local_queue.empty())
      needs.insert(needs.end(), {{Kind::kPriorityClass}, {Kind::kWorkloadPriorityClass}});
  }
  if (needs_all_pods) needs.push_back({Kind::kPod});
  if (needs_all_claims) needs.push_back({Kind::kDeviceClaim});
  if (any_queued) {
    cluster.Fetch({{Kind::kLocalQueue}}, stop);
    if (const Snapshot snapshot = cluster.TakeSnapshot(); !snapshot.IsComplete(Kind::kWorkload)) {
      for (const std::string& ns : NamespacesOfRivals(runs, snapshot)) needs.push_back({Kind::kWorkload, ns});
    }
  }
  cluster.Fetch(needs, stop);
}

}  // namespace

std::set<std::string> NamespacesSharingQuotaWith(const std::set<std::string>& namespaces, const Snapshot& snapshot) {
  std::set<Text> queues;
  snapshot.ForEachObject(Kind::kLocalQueue, [&](const Object& queue) {
    if (namespaces.contains(queue.ns.str())) queues.insert(As<LocalQueue>(&queue)->cluster_queue);
  });
  return NamespacesFeeding(queues, snapshot);
}

void ReadRuns(Cluster& cluster, const Scope& scope, const std::function<bool(const Run&)>& is_wanted,
              const std::stop_token& stop) {
  if (cluster.IsWatching()) return;
  cluster.FetchFirst(RunKinds(), scope, kKindsOfRivals, stop);
  std::vector<RunPtr> troubled;
  cluster.TakeSnapshot().ForEachRun([&](const RunPtr& run) {
    if (run->lifecycle <= Lifecycle::kWaiting && is_wanted(*run)) troubled.push_back(run);
    return true;
  });
  ReadRivals(cluster, troubled, stop);
}

Result<FoundRun> FindRun(const Cluster& cluster, std::string_view wanted, const Scope& asked, const Scope& read,
                         const Visibility& visibility) {
  const Snapshot snapshot = cluster.TakeSnapshot(visibility);
  Result<FoundRun> found = FindRun(snapshot, wanted, asked);
  if (found || found.error().code != Code::kNotFound) return found;
  RETURN_IF_ERROR(cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, read));
  const std::vector<std::string> gaps = cluster.Gaps(snapshot, kKindsThatMakeRuns, read);
  return gaps.empty() ? found : Fail(Code::kNotFound, "{} ({})", found.error().message, gaps.front());
}

Result<FoundRun> ReadRun(Cluster& cluster, std::string_view wanted, std::string_view ns, const Visibility& visibility,
                         std::span<const Kind> kinds, const std::stop_token& stop) {
  const Scope asked = cluster.ScopeOf(ns);
  const std::vector<std::string_view> parts = Split(wanted, '/');
  const auto find_in = [&](const Scope& scope) {
    cluster.FetchFirst(kinds, scope, LikelyAfterOneRun(kinds), stop);
    return FindRun(cluster, wanted, asked, scope, visibility);
  };
  Result<FoundRun> found = find_in(parts.size() > 2 ? Scope(parts.front()) : asked);
  // A record is found from any namespace, but its workers only in their own.
  if (const OpenRlRecord* record = found ? RecordOf(*found->run) : nullptr;
      record != nullptr && !cluster.IsWatching()) {
    if (found->run->owners.size() == 1) cluster.Fetch(kinds, Scope(record->worker_namespace), stop);
    found->run = Refreshed(found->run, cluster.TakeSnapshot(visibility));
  }
  if (found || found.error().code != Code::kNotFound || parts.size() > 2 || cluster.IsWatching()) return found;
  // A UID, or "namespace/name", can be anywhere; and so can the run that the user meant.
  Result<FoundRun> anywhere = find_in(Scope());
  return anywhere || anywhere.error().code == Code::kNotFound ? anywhere : found;
}

RunPtr Refreshed(const RunPtr& run, const Snapshot& snapshot) {
  for (const RunPtr& namesake : snapshot.RunsNamed(run->name)) {
    // Without a root object, a UID is only what some pod claims.
    const bool may_move = namesake->root != nullptr && run->root != nullptr;
    if (namesake->uid == run->uid && (may_move || namesake->ns == run->ns)) return namesake;
  }
  return run;
}

void ReadWhatHoldsUp(Cluster& cluster, const RunPtr& run, const std::stop_token& stop) {
  if (run->lifecycle <= Lifecycle::kWaiting && !cluster.IsWatching()) ReadRivals(cluster, {run}, stop);
}

void ReadWhatExplains(Cluster& cluster, const RunPtr& run, const std::stop_token& stop) {
  if (IsDelegated(*run)) cluster.Fetch({{Kind::kMultiKueueCluster}, {Kind::kMultiKueueConfig}}, stop);
  if (run->lifecycle > Lifecycle::kWaiting || cluster.IsWatching()) return;
  ReadRivals(cluster, {run}, stop);
  std::vector<Need> needs;
  {
    // What would let it run is checked against the nodes, and names runs of other namespaces.
    const Snapshot snapshot = cluster.TakeSnapshot();
    const Cause cause = Diagnoser(snapshot).Brief(*Refreshed(run, snapshot)).cause;
    if (TraitsOf(cause).waits_for_holders) {
      needs = {{Kind::kPod}, {Kind::kKueueConfig}};
      for (const std::string& ns : NamespacesOfRivals({run}, snapshot)) needs.push_back({Kind::kOwner, ns});
    }
    if (std::ranges::any_of(run->pods, IsUnscheduled)) needs = {{Kind::kOwner}};
    if (TraitsOf(cause).waits_for_holders && MayWaitAsGang(*run)) needs = {{Kind::kOwner}, {Kind::kPod}};
  }
  cluster.Fetch(needs, stop);
}

}  // namespace runlens
