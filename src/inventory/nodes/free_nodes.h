#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "model/node.h"

namespace runlens {

class NodeIndex;

struct FreeNode {
  const Node* node = nullptr;
  Resources free;
};

// What is left of each Kubernetes node. To search them, see NodeIndex.
class FreeNodes {
 public:
  void Set(const Node& node, const Resources& requested);
  // The node itself may have been freed already.
  void Erase(const Text& name);

  const std::map<Text, FreeNode>& by_name() const { return by_name_; }

 private:
  friend class NodeIndex;

  struct Cache {
    std::mutex mutex;                  // Between readers. The writer is alone.
    std::shared_ptr<NodeIndex> index;  // Null until it is asked for.
    std::set<Text> changed;            // The nodes that were set since then.
  };

  std::map<Text, FreeNode> by_name_;
  mutable Cache cache_;
};

}  // namespace runlens
