#include "inventory/nodes/free_nodes.h"

namespace runlens {

void FreeNodes::Set(const Node& node, const Resources& requested) {
  FreeNode& entry = by_name_[node.name] = {&node, node.allocatable};
  for (const auto& [resource, amount] : node.allocatable)
    entry.free[resource] = SaturatingAdd(amount, -requested.Get(resource));
  if (cache_.index != nullptr) cache_.changed.insert(node.name);
}

void FreeNodes::Erase(const Text& name) {
  if (by_name_.erase(name) == 0) return;
  cache_.index.reset();
  cache_.changed.clear();
}

}  // namespace runlens
