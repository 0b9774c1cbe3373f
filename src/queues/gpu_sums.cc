#include "queues/gpu_sums.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "inventory/gpus.h"
#include "inventory/multikueue.h"
#include "queues/quota_tree.h"

namespace runlens {
namespace {

using Part = Amount NodeGpuSum::*;

// A device that several pods share goes to the first of their parts.
constexpr std::array<Part, 5> kHeldParts = {&NodeGpuSum::running, &NodeGpuSum::starting, &NodeGpuSum::stopping,
                                            &NodeGpuSum::failing, &NodeGpuSum::outside_queues};

bool CameThroughQueue(const Run& run, const Snapshot& snapshot) {
  return !run.workloads.empty() || (!run.local_queue.empty() && !snapshot.WasRead(Kind::kWorkload, run.ns));
}

Part PartOf(const Pod& pod, const Snapshot& snapshot) {
  const RunPtr run = snapshot.RunOf(pod);
  if (run == nullptr || !CameThroughQueue(*run, snapshot)) return &NodeGpuSum::outside_queues;
  if (run->lifecycle == Lifecycle::kFailed) return &NodeGpuSum::failing;
  if (run->lifecycle == Lifecycle::kEnded || pod.is_deleting()) return &NodeGpuSum::stopping;
  return pod.phase == Pod::Phase::kRunning ? &NodeGpuSum::running : &NodeGpuSum::starting;
}

void AddNode(const Node& node, const Snapshot& snapshot, NodeGpuSum& sum) {
  const GpuCount count = GpusOfNode(node, snapshot).count;
  sum.capacity += count.capacity;
  sum.free += count.free;
  sum.unusable += count.unusable;
  sum.overcommitted += count.used + count.free + count.unusable - count.capacity;
  if (count.used == 0) return;

  std::vector<std::pair<Part, const Pod*>> holders;
  for (const Pod* pod : snapshot.PodsOn(node)) {
    if (MayHoldGpus(*pod) && pod->holds_resources()) holders.emplace_back(PartOf(*pod, snapshot), pod);
  }
  std::vector<const Pod*> pods_so_far;
  Amount counted = 0;
  for (const Part part : kHeldParts) {
    for (const auto& [its_part, pod] : holders) {
      if (its_part == part) pods_so_far.push_back(pod);
    }
    const bool has_all = pods_so_far.size() == holders.size();
    const Amount held = has_all ? count.used : std::min(GpusOfPods(pods_so_far, snapshot), count.used);
    sum.*part += held - std::exchange(counted, held);
  }
}

Amount UnschedulableGpus(const Run& run) {
  Amount gpus = 0;
  for (const RunPod& member : run.pods) {
    const Condition* scheduled = member.pod->FindCondition("PodScheduled");
    const bool was_refused = scheduled != nullptr && !scheduled->is_true() && scheduled->reason != "SchedulingGated";
    if (member.is_current && member.health == PodHealth::kUnbound && was_refused) {
      gpus = SaturatingAdd(gpus, CountGpus(member.pod->spec->requests));
    }
  }
  return gpus;
}

void Add(Amount& sum, Amount more) { sum = SaturatingAdd(sum, more); }

}  // namespace

NodeGpuSum SumNodeGpus(const Snapshot& snapshot) {
  NodeGpuSum sum;
  snapshot.ForEachObject(Kind::kNode, [&](const Object& node) {
    if (node.system == System::kKubernetes) AddNode(*As<Node>(&node), snapshot, sum);
  });
  return sum;
}

QuotaGpuSum SumQuotaGpus(const Snapshot& snapshot) {
  QuotaGpuSum sum;
  std::unordered_map<const Run*, Amount> charges;  // A run can have several Workloads.
  for (const ClusterQueue* queue : snapshot.All<ClusterQueue>()) {
    for (const QueueEntry& holder : snapshot.QuotaHolders(queue->name)) {
      const Amount gpus = GpusOfWorkload(*holder.workload);
      if (gpus == 0) continue;
      Add(sum.reserved, gpus);
      if (IsOnWorker(*holder.workload)) Add(sum.on_workers, gpus);
      Add(holder.workload->is_admitted() ? charges[snapshot.RunOf(*holder.workload).get()] : sum.awaiting_checks, gpus);
    }
  }
  for (const auto& [run, charge] : charges) {
    const Amount on_nodes = run == nullptr ? 0 : std::min(charge, run->gpus_held);
    const Amount unschedulable = run == nullptr ? 0 : std::min(charge - on_nodes, UnschedulableGpus(*run));
    Add(sum.on_nodes, on_nodes);
    Add(sum.unschedulable, unschedulable);
    Add(sum.without_pods, charge - on_nodes - unschedulable);
  }
  return sum;
}

Amount GpusOfWorkload(const Workload& workload) {
  Resources total;
  if (workload.holds_quota()) {
    for (const auto& [of, amount] : ChargeOf(workload)) Add(total[of.resource], amount);
  } else if (!workload.requests.empty()) {
    for (const PodSetRequests& set : workload.requests) AddResources(total, set.total);
  } else {
    for (const PodSet& set : workload.pod_sets) AddResources(total, set.spec->requests, set.count);
  }
  return CountGpus(total);
}

}  // namespace runlens
