#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "inventory/nodes/free_nodes.h"
#include "inventory/nodes/label_index.h"
#include "inventory/nodes/node_amounts.h"
#include "inventory/nodes/taint_index.h"
#include "inventory/snapshot.h"

namespace runlens {

// The Kubernetes nodes by all that the scheduler asks of them, so that explaining a pod costs about the same however
// many there are. A node's position is its place in the order of names.
class NodeIndex {
 public:
  // Made at its first use, and kept from one snapshot to the next. Empty where the nodes are hidden. The reference
  // must not outlive the snapshot.
  static const NodeIndex& Of(const Snapshot& snapshot);

  explicit NodeIndex(const Snapshot& snapshot);

  const NodeSet& all() const { return all_; }
  const FreeNode& operator[](std::size_t position) const { return *members_[position].entry; }
  std::vector<const FreeNode*> List(const NodeSet& nodes) const;
  std::optional<std::size_t> PositionOf(const Text& name) const;

  const LabelIndex& labels() const { return labels_; }
  const TaintIndex& taints() const { return taints_; }
  const NodeResources& capacity() const { return capacity_; }
  const NodeResources& allocatable() const { return allocatable_; }
  const NodeResources& free() const { return free_; }
  const NodeSet& with_accelerators() const { return with_accelerators_; }
  // The accelerators that DRA offers, on the nodes where it offers any.
  const NodeAmounts& devices() const { return devices_; }
  const NodeAmounts& free_devices() const { return free_devices_; }
  NodeSet WithDriver(const Text& driver, const NodeSet& among) const;

  // Those that the pod selects and tolerates.
  NodeSet Admitting(const PodSpec& spec) const;

 private:
  // With what was indexed of it, since the node that it came from can be gone.
  struct Member {
    const FreeNode* entry;
    Labels labels;
    std::vector<Taint> taints;
    Resources capacity;
    Resources allocatable;
  };

  // Follows a change in what runs on a node. False if the node itself has changed, which takes a new index.
  bool Update(const Text& name, const Snapshot& snapshot);
  void SetLoad(std::size_t position, const Snapshot& snapshot);

  std::vector<Member> members_;
  absl::flat_hash_map<Text, std::size_t> positions_;
  NodeSet all_;
  LabelIndex labels_;
  TaintIndex taints_;
  NodeResources capacity_;
  NodeResources allocatable_;
  NodeResources free_;
  NodeSet with_accelerators_;
  NodeAmounts devices_;
  NodeAmounts free_devices_;
  std::map<Text, NodeSet> by_driver_;
};

}  // namespace runlens
