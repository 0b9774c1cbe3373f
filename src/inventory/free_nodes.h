#pragma once

#include <map>
#include <utility>

#include "model/node.h"

namespace runlens {

struct FreeNode {
  const Node* node = nullptr;
  Resources free;
};

// What is left of each Kubernetes node. Kept in order, so that placing a pod need not visit them all.
class FreeNodes {
 public:
  using Rank = std::pair<Amount, Text>;  // A node's free GPUs, and its name.

  FreeNodes() = default;
  FreeNodes(const FreeNodes&) = delete;
  FreeNodes& operator=(const FreeNodes&) = delete;

  void Set(const Node& node, const Resources& requested);
  // The node itself may have been freed already.
  void Erase(const Text& name);

  const std::map<Text, FreeNode>& by_name() const { return by_name_; }
  const std::map<Rank, const FreeNode*>& fullest_first() const { return fullest_first_; }

 private:
  std::map<Text, FreeNode> by_name_;
  std::map<Rank, const FreeNode*> fullest_first_;
};

}  // namespace runlens
