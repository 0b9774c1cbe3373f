#pragma once

#include "inventory/snapshot.h"

// The two sums that explain "the queue is full, but the GPUs are idle": quota is charged on admission, and
// GPUs are taken on scheduling.
namespace runlens {

// The GPUs of the Kubernetes nodes. The parts, less `overcommitted`, add up to `capacity`.
struct NodeGpuSum {
  Amount capacity = 0;
  Amount running = 0;  // This and the next three are held by runs that came through a queue.
  Amount starting = 0;
  Amount stopping = 0;
  Amount failing = 0;
  Amount outside_queues = 0;
  Amount free = 0;
  Amount unusable = 0;
  Amount overcommitted = 0;  // Held beyond what their node now has.
};

// The GPUs that all ClusterQueues have reserved. The parts add up to `reserved`.
struct QuotaGpuSum {
  Amount reserved = 0;
  Amount on_nodes = 0;
  Amount unschedulable = 0;
  Amount awaiting_checks = 0;
  Amount without_pods = 0;  // Their pods are gated, not made yet, finished, or in another cluster.
  Amount on_workers = 0;    // Not a part: those of `without_pods` that MultiKueue has sent to workers.
};

// Right only if the nodes, and the pods of all namespaces, were read.
NodeGpuSum SumNodeGpus(const Snapshot& snapshot);
// Right only if the ClusterQueues, and the Workloads and pods of all namespaces, were read.
QuotaGpuSum SumQuotaGpus(const Snapshot& snapshot);

// What it is charged, or else what it asks for.
Amount GpusOfWorkload(const Workload& workload);

}  // namespace runlens
