#pragma once

#include <cstddef>
#include <unordered_map>

#include "inventory/nodes/node_amounts.h"
#include "inventory/nodes/node_set.h"
#include "model/node.h"

namespace runlens {

struct TextHash {
  std::size_t operator()(const Text& text) const noexcept { return text.hash(); }
};

template <typename Value>
using ByTextHash = std::unordered_map<Text, Value, TextHash>;

// The nodes that have one label or one taint, by its value.
class NodesByValue {
 public:
  void Add(std::size_t node, const Text& value);

  const NodeList& any() const { return any_; }
  const NodeList& With(const Text& value) const;

 private:
  NodeList any_;
  ByTextHash<NodeList> by_value_;
};

// Which nodes a selector or an affinity picks, without a look at each.
class LabelIndex {
 public:
  // In rising order.
  void Add(std::size_t position, const Node& node);

  // Those whose labels meet it.
  NodeSet Meeting(const Requirement& requirement, NodeSet among) const;
  // Those that meet the pod's node selector and its required affinity.
  NodeSet Selected(const PodSpec& spec, NodeSet among) const;

 private:
  struct Label {
    NodesByValue nodes;
    NodeAmounts numbers;  // For Gt and Lt.

    void Add(std::size_t node, const Text& value);
    NodeSet Meeting(const Requirement& requirement, NodeSet among) const;
  };

  const Label& LabelOf(const Text& key) const;

  ByTextHash<Label> labels_;
  Label names_;
};

}  // namespace runlens
