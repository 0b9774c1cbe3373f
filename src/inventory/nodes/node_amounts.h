#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "inventory/nodes/node_set.h"
#include "model/labels.h"

namespace runlens {

// A number for each of some nodes. A question costs a binary search for each block of nodes, and a change costs only
// its own block. A node without a number is in no answer.
class NodeAmounts {
 public:
  void Set(std::size_t node, std::optional<Amount> amount);

  std::optional<Amount> Get(std::size_t node) const;
  NodeSet AtLeast(Amount amount, NodeSet among) const;
  // Of numbers that are not negative. Each is 0 if there is none.
  Amount Most(const NodeSet& among) const;
  // Stops adding once it has `enough`.
  Amount Sum(const NodeSet& among, Amount enough = std::numeric_limits<Amount>::max()) const;
  // Those that share the smallest number.
  NodeSet Lowest(const NodeSet& among) const;

 private:
  struct Level {
    Amount amount = 0;
    std::array<std::uint64_t, NodeSet::kBlockWords> nodes{};  // Those that have at least as much.
  };

  std::vector<std::vector<Level>> blocks_;  // In each, the numbers that occur there, rising.
};

// Resources for each node, such as what is free on it.
class NodeResources {
 public:
  // A resource that the node was given before must be there again, if only as 0.
  void Set(std::size_t node, const Resources& resources);

  // Leaves out the nodes that have none of it.
  const NodeAmounts& Of(const Text& resource) const;
  // Those with room for `pods` pods that each request `requests`.
  NodeSet Fitting(const Resources& requests, NodeSet among, Amount pods = 1) const;
  // Those with the fewest GPUs.
  NodeSet Fullest(const NodeSet& among) const { return gpus_.Lowest(among); }

 private:
  std::map<Text, NodeAmounts> by_resource_;
  NodeAmounts places_;  // For pods. Without a limit, a node takes any number.
  NodeAmounts gpus_;
};

}  // namespace runlens
