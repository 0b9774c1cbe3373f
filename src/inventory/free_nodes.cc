#include "inventory/free_nodes.h"

#include "inventory/accelerators.h"

namespace runlens {

void FreeNodes::Set(const Node& node, const Resources& requested) {
  Erase(node.name);
  FreeNode& entry = by_name_[node.name] = {&node, node.allocatable};
  for (const auto& [resource, amount] : node.allocatable)
    entry.free[resource] = SaturatingAdd(amount, -requested.Get(resource));
  fullest_first_[{CountGpus(entry.free), node.name}] = &entry;
}

void FreeNodes::Erase(const Text& name) {
  if (const auto old = by_name_.extract(name)) fullest_first_.erase({CountGpus(old.mapped().free), name});
}

}  // namespace runlens
