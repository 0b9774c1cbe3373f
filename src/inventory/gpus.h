#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "inventory/accelerators.h"
#include "inventory/snapshot.h"

// GPUs as the scheduler counts them, whether a device plugin or DRA offers them.
namespace runlens {

struct NodeGpus {
  GpuCount count;
  Amount allocatable = 0;
  Text accelerator;
  Amount tainted = 0;  // DRA devices. They are not allocatable.
  Taint taint;         // One of theirs.
};

NodeGpus GpusOfNode(const Node& node, const Snapshot& snapshot);
// The ids of the devices on `node` that its pods report as unhealthy.
std::set<Text> UnhealthyDevicesOn(const Node& node, const Snapshot& snapshot);
// What `pods` request and claim. A device that several of them share counts once.
Amount GpusOfPods(std::span<const Pod* const> pods, const Snapshot& snapshot);

// The GPUs that `run` holds, by a name that is the same in each run that shares them: that of the device, or else of
// the claim or the pod. A sum over several runs must take each name once.
using GpusByName = std::map<std::string, Amount>;
GpusByName GpuHoldings(const Run& run, const Snapshot& snapshot);

}  // namespace runlens
