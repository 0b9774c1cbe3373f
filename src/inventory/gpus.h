#pragma once

#include <span>

#include "inventory/accelerators.h"
#include "inventory/snapshot.h"

// GPUs as the scheduler counts them, whether a device plugin or DRA offers them.
namespace runlens {

struct NodeGpus {
  GpuCount count;
  Amount allocatable = 0;
  Text accelerator;
};

NodeGpus GpusOfNode(const Node& node, const Snapshot& snapshot);
// What `pods` request and claim. A device that several of them share counts once.
Amount GpusOfPods(std::span<const Pod* const> pods, const Snapshot& snapshot);

}  // namespace runlens
