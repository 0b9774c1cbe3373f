#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "admission/doubt.h"
#include "model/queue.h"
#include "nodes/fit.h"

namespace runlens {

// Whether some pods get nodes.
struct Placement {
  enum class Outcome : std::uint8_t {
    kPlaced,
    kNoRoom,      // Not now, but on emptier nodes they would.
    kTooMany,     // Each fits a node, but even empty nodes would not hold them all at once.
    kFitsNoNode,  // One of them suits no node, however empty.
    kUnknown,     // The nodes or their pods were not read.
  };

  Outcome outcome = Outcome::kUnknown;
  // The rest is about the pod set that fares worst, unless all are placed.
  std::size_t pod_set = 0;
  std::int64_t wanted = 0;
  std::int64_t placed = 0;
  // What one pod lacks: it asks for `need`, and the best node that it selects and tolerates has `most`, which is what
  // is allocatable for kFitsNoNode and else what is free. Empty if there is no such node, or no one resource is at
  // fault.
  Text resource;
  Amount need = 0;
  Amount most = 0;
  bool is_fragmented = false;      // The nodes have enough free in all, but not in the right pieces.
  std::vector<const Run*> takers;  // Other runs whose pods take room first.
};

// Alike pods, as they reach the scheduler.
struct PodBatch {
  PodSpec spec;
  std::int64_t count = 0;
  bool is_placed_by_kueue = false;  // Its flavor has a topology.
  std::vector<Text> domain;         // The node labels whose values all its pods must share.
};

struct PodRequests {
  const Resources* each;
  std::int64_t pods;
};

// The pods of `set`, once they are given `flavors`.
PodBatch GroupOfPods(const PodSet& set, const std::vector<Text>& flavors, const Snapshot& snapshot);

// Takes room for as many of the pods as fit, the largest first. The nodes must have been read.
Placement PlacePods(std::span<const PodBatch> groups, NodeRoom& room, const Snapshot& snapshot);
// Whether they would all find nodes even if `earlier` pods came first and took room wherever it hurts most. It is much
// cheaper than placing those, and false says nothing.
bool HaveRoomToSpare(std::span<const PodBatch> groups, std::span<const PodRequests> earlier, const Snapshot& snapshot);
// As PlacePods, on empty nodes, cordoned and unready ones among them: kPlaced, kTooMany or kFitsNoNode.
Placement PlaceOnEmptyNodes(const PodBatch& group, const Snapshot& snapshot);

// What could still find the pods of `group` a place, or keep them from the one found.
std::vector<Doubt> DoubtsAbout(const Placement& placement, std::span<const PodBatch> groups, const Snapshot& snapshot);

}  // namespace runlens
