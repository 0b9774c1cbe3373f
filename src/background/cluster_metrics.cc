#include "background/cluster_metrics.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "background/topology_levels.h"
#include "cluster/brief_diagnoser.h"
#include "cluster/gpu_totals.h"
#include "inventory/gpus.h"
#include "inventory/waiting_since.h"
#include "model/openrl.h"
#include "model/queue.h"
#include "operations/runs/run_row.h"

namespace runlens {
namespace {

constexpr std::string_view kSystemNames[] = {"kubernetes", "nomad", "openrl"};

double SecondsSince(Time time, Time now) {
  return IsSet(time) ? std::max(std::chrono::duration<double>(now - time).count(), 0.0) : 0;
}

// Several runs of OpenRL can hold one GPU.
Amount GpusNotYetIn(std::set<std::string>& counted, const Run& run, const Snapshot& snapshot) {
  Amount gpus = run.gpus_held;
  for (const auto& [device, count] : GpuHoldings(run, snapshot)) gpus -= counted.insert(device).second ? 0 : count;
  return gpus;
}

void WriteRuns(Cluster& cluster, const Snapshot& snapshot, PrometheusWriter& out) {
  struct Tally {
    double runs = 0;
    double gpus_held = 0;
  };
  struct Waits {
    double oldest = 0;
    double longest = 0;
  };
  std::map<std::tuple<Text, Text, Lifecycle, Cause>, Tally> tallies;
  std::map<Text, Waits> waits;
  if (snapshot.WasRead(Kind::kWorkload)) {
    snapshot.ForEachObject(Kind::kClusterQueue, [&](const Object& queue) { waits[queue.name]; });
  }
  BriefDiagnoser diagnoser(cluster, snapshot);
  std::set<std::string> counted;
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (run->is_background) return true;
    const Text queue = diagnoser.ClusterQueueOf(*run);
    const Cause cause = diagnoser.CauseOf(*run);
    Tally& tally = tallies[{run->ns, queue, run->lifecycle, cause}];
    ++tally.runs;
    if (run->lifecycle == Lifecycle::kFailed)
      tally.gpus_held += static_cast<double>(GpusNotYetIn(counted, *run, snapshot));
    if (run->lifecycle != Lifecycle::kWaiting) return true;
    Waits& wait = waits[queue];
    wait.oldest = std::max(wait.oldest, SecondsSince(run->created_at, snapshot.now()));
    if (cause == Cause::kSuspendedByUser) return true;
    wait.longest = std::max(wait.longest, SecondsSince(WaitingSince(*run), snapshot.now()));
    return true;
  });
  for (const auto& [key, tally] : tallies) {
    const auto& [ns, queue, lifecycle, cause] = key;
    out.Add("runlens_runs", {ns, queue, LifecycleName(lifecycle), CauseCode(cause)}, tally.runs);
    if (lifecycle != Lifecycle::kFailed) continue;
    out.Add("runlens_gpus_held_by_failing_runs", {ns, queue, CauseCode(cause)}, tally.gpus_held);
  }
  for (const auto& [queue, wait] : waits) {
    out.Add("runlens_queue_oldest_waiting_run_age_seconds", {queue}, wait.oldest);
    out.Add("runlens_queue_longest_wait_seconds", {queue}, wait.longest);
  }
}

void WriteGpus(const Cluster& cluster, const Snapshot& snapshot, PrometheusWriter& out) {
  std::map<Text, GpuCount> by_accelerator;
  snapshot.ForEachObject(Kind::kNode, [&](const Object& node) {
    const NodeGpus gpus = GpusOfNode(*As<Node>(&node), snapshot);
    if (gpus.count.capacity > 0 || gpus.count.used > 0) by_accelerator[gpus.accelerator].Add(gpus.count);
  });
  // A sample cannot say what it rests on.
  const GpuTotals totals = GpuTotals::Of(cluster, snapshot);
  const bool knows_use = totals.knows_gpu_use() && !totals.counted_namespaces;
  for (const auto& [accelerator, count] : by_accelerator) {
    out.Add("runlens_gpu_capacity", {accelerator}, static_cast<double>(count.capacity));
    if (!knows_use) continue;
    out.Add("runlens_gpus", {accelerator, "used"}, static_cast<double>(count.used));
    out.Add("runlens_gpus", {accelerator, "free"}, static_cast<double>(count.free));
    out.Add("runlens_gpus", {accelerator, "unusable"}, static_cast<double>(count.unusable));
  }
}

void WriteTopology(const Snapshot& snapshot, PrometheusWriter& out) {
  for (const TopologyLevel& level : TopologyLevels(snapshot)) {
    for (std::size_t i = 0; i < level.domains.size(); ++i) {
      out.Add("kueue_topology_domains",
              {level.flavor, level.node_label, level.short_label(), TopologyLevel::kStates.at(i)},
              static_cast<double>(level.domains.at(i)));
    }
  }
}

void WriteSources(const Snapshot& snapshot, PrometheusWriter& out) {
  struct Health {
    bool is_up = true;
    double stale_seconds = 0;
  };
  std::map<std::pair<System, std::string_view>, Health> sources;
  for (const Coverage& coverage : snapshot.coverage()) {
    using enum Coverage::State;
    const bool is_merely_absent = coverage.state == kUnread && coverage.error.message.empty();
    if (coverage.state == kNotInstalled || is_merely_absent) continue;
    Health& health = sources[{coverage.collection.system, coverage.collection.resource}];
    health.is_up &= coverage.state == kComplete;
    if (coverage.state != kStale) continue;
    health.stale_seconds = std::max(health.stale_seconds, SecondsSince(coverage.since, snapshot.now()));
  }
  for (const auto& [key, health] : sources) {
    const std::string_view system = kSystemNames[static_cast<std::size_t>(key.first)];
    out.Add("runlens_source_up", {system, key.second}, health.is_up ? 1 : 0);
    out.Add("runlens_source_stale_seconds", {system, key.second}, health.stale_seconds);
  }
}

}  // namespace

void WriteClusterMetrics(Cluster& cluster, const Snapshot& snapshot, PrometheusWriter& out) {
  WriteRuns(cluster, snapshot, out);
  WriteGpus(cluster, snapshot, out);
  WriteTopology(snapshot, out);
  WriteSources(snapshot, out);
}

}  // namespace runlens
