#include "inventory/nodes/node_index.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <tuple>

#include "inventory/gpus.h"
#include "inventory/nodes/device_index.h"

namespace runlens {

const NodeIndex& NodeIndex::Of(const Snapshot& snapshot) {
  // Nodes change only while there is no snapshot. So the first reader does this work, before any other has the index.
  FreeNodes::Cache& cache = snapshot.free_nodes().cache_;
  const std::scoped_lock lock(cache.mutex);
  const auto follow = [&](const Text& name) { return cache.index->Update(name, snapshot.Whole()); };
  if (cache.index == nullptr || !std::ranges::all_of(cache.changed, follow))
    cache.index = std::make_shared<NodeIndex>(snapshot);
  cache.changed.clear();
  return *cache.index;
}

NodeIndex::NodeIndex(const Snapshot& snapshot)
    : all_(snapshot.free_nodes().by_name().size()), with_accelerators_(all_) {
  const Snapshot whole = snapshot.Whole();
  members_.reserve(snapshot.free_nodes().by_name().size());
  for (const auto& [name, entry] : snapshot.free_nodes().by_name()) {
    const Node& node = *entry.node;
    const std::size_t position = members_.size();
    members_.push_back({&entry, node.labels, RepellingTaints(node), node.capacity, node.allocatable});
    positions_.emplace(name, position);
    all_.Add(position);
    labels_.Add(position, node);
    taints_.Add(position, members_.back().taints);
    capacity_.Set(position, node.capacity);
    allocatable_.Set(position, node.allocatable);
    SetLoad(position, whole);
  }
}

bool NodeIndex::Update(const Text& name, const Snapshot& snapshot) {
  const std::optional<std::size_t> position = PositionOf(name);
  if (!position) return false;
  const Member& known = members_[*position];
  const Node& node = *known.entry->node;
  const auto parts = [](const Taint& taint) { return std::tie(taint.key, taint.value, taint.effect); };
  if (known.labels != node.labels || known.capacity != node.capacity || known.allocatable != node.allocatable ||
      !std::ranges::equal(known.taints, RepellingTaints(node), {}, parts, parts))
    return false;
  SetLoad(*position, snapshot);
  return true;
}

void NodeIndex::SetLoad(std::size_t position, const Snapshot& snapshot) {
  const FreeNode& entry = (*this)[position];
  free_.Set(position, entry.free);
  const NodeGpus gpus = GpusOfNode(*entry.node, snapshot);
  with_accelerators_.Remove(position);
  if (!gpus.accelerator.empty()) with_accelerators_.Add(position);
  const DeviceIndex::Supply dra = snapshot.devices().On(entry.node->name);
  devices_.Set(position, dra.count > 0 ? std::optional(dra.count) : std::nullopt);
  free_devices_.Set(position, dra.count > 0 ? std::optional(std::min(gpus.count.free, dra.count)) : std::nullopt);
  for (auto& [driver, nodes] : by_driver_) nodes.Remove(position);
  if (dra.count > 0) by_driver_.try_emplace(dra.driver, all_.None()).first->second.Add(position);
}

NodeSet NodeIndex::WithDriver(const Text& driver, const NodeSet& among) const {
  const auto found = by_driver_.find(driver);
  return found == by_driver_.end() ? among.None() : among & found->second;
}

std::vector<const FreeNode*> NodeIndex::List(const NodeSet& nodes) const {
  std::vector<const FreeNode*> entries;
  entries.reserve(nodes.size());
  for (const std::size_t position : nodes) entries.push_back(members_[position].entry);
  return entries;
}

std::optional<std::size_t> NodeIndex::PositionOf(const Text& name) const {
  const auto found = positions_.find(name);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

NodeSet NodeIndex::Admitting(const PodSpec& spec) const {
  NodeSet nodes = labels_.Selected(spec, all_);
  nodes -= taints_.Repelling(spec.tolerations, nodes);
  return nodes;
}

}  // namespace runlens
