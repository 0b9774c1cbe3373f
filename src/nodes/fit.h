#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "inventory/nodes/node_index.h"
#include "inventory/snapshot.h"

// The scheduler's filters that need only a pod and a node. Affinity between pods, spread, ports, volumes and
// DRA claims are not among them.
namespace runlens {

// The first clause of the pod's node selector or required affinity that `node` fails.
std::optional<Requirement> UnmetRequirement(const PodSpec& spec, const Node& node);

// Those of `taints` that keep the pod away.
std::vector<Taint> UntoleratedTaints(std::span<const Toleration> tolerations, std::span<const Taint> taints);
// The same for a node, where a cordon and unreadiness count even before they show as taints.
std::vector<Taint> UntoleratedTaints(const PodSpec& spec, const Node& node);

// How many pods that each request `requests` fit into `room`.
std::int64_t CountThatFit(const Resources& requests, const Resources& room);

// How many of `count` such pods the nodes have room for.
std::int64_t CountThatFindNodes(const PodSpec& spec, std::int64_t count, const NodeIndex& index);

// What is free on each Kubernetes node, which can be changed to ask "what if". Must not outlive its snapshot.
class NodeRoom {
 public:
  using Entry = FreeNode;

  explicit NodeRoom(const Snapshot& snapshot)
      : index_(&NodeIndex::Of(snapshot)), present_(index_->all()), unindexed_(present_.None()) {}

  // By name. They last until the next change, and those of an unchanged room as long as the snapshot.
  std::vector<const Entry*> entries() const;
  // As if `pod` had ended.
  void Release(const Pod& pod);
  // As if `node` were gone.
  void Remove(const Text& node);
  // Puts up to `count` pods on the fullest nodes that take them, and returns how many found a place.
  std::int64_t Place(const PodSpec& spec, std::int64_t count);

 private:
  // Each pod also takes one of the node's places for pods. A negative count gives back.
  void Take(std::size_t node, const Resources& requests, Amount pods);
  const Entry& EntryAt(std::size_t node) const;
  const NodeResources& IndexFree();

  const NodeIndex* index_;
  NodeSet present_;
  std::map<std::size_t, Entry> changed_;
  std::optional<NodeResources> free_;  // The index's, copied at the first search after a change.
  NodeSet unindexed_;                  // Changed since the last search.
};

}  // namespace runlens
