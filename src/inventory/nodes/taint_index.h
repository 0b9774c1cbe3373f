#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "inventory/nodes/label_index.h"

namespace runlens {

// The taints that keep pods off `node`. A cordon and unreadiness count even before they show as taints.
std::vector<Taint> RepellingTaints(const Node& node);

// Which nodes have a taint that a pod does not tolerate, without a look at each node or taint.
class TaintIndex {
 public:
  using Tolerations = std::span<const Toleration>;

  // In rising order.
  void Add(std::size_t node, std::span<const Taint> taints);

  NodeSet Repelling(Tolerations tolerations, const NodeSet& among) const;
  // Those where some such taint's key has `prefix`, which is all before its slash; and where some one's has not.
  NodeSet RepellingWith(const Text& prefix, Tolerations tolerations, const NodeSet& among) const;
  NodeSet RepellingWithout(const Text& prefix, Tolerations tolerations, const NodeSet& among) const;
  // Those where the first such taint has that key.
  NodeSet RepellingFirstBy(const Text& key, Tolerations tolerations, NodeSet among) const;

 private:
  // One taint of each node, so that a toleration is one look-up however many different taints there are.
  struct Layer {
    ByTextHash<ByTextHash<NodesByValue>> by_key_and_effect;  // An empty key or effect stands for any.
    NodesByValue by_prefix;

    const NodesByValue& Find(const Text& key, const Text& effect) const;
    NodeSet Untolerated(Tolerations tolerations, const NodeSet& among) const;
  };

  std::vector<Layer> layers_;  // Of the nodes' first taints, their second, and so on.
};

}  // namespace runlens
