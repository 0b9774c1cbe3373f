#include "inventory/device_index.h"

#include <vector>

#include "inventory/accelerators.h"

namespace runlens {

DeviceIndex::DeviceIndex(std::span<const DeviceSlice* const> slices) {
  std::map<std::pair<Text, Text>, std::vector<const DeviceSlice*>> pools;
  for (const DeviceSlice* slice : slices) {
    if (!IsAcceleratorDriver(slice->driver)) continue;
    std::vector<const DeviceSlice*>& newest = pools[{slice->driver, slice->pool}];
    if (!newest.empty() && newest.front()->pool_generation < slice->pool_generation) newest.clear();
    if (newest.empty() || newest.front()->pool_generation == slice->pool_generation) newest.push_back(slice);
  }
  for (const auto& [name, pool] : pools) AddPool(pool);
}

void DeviceIndex::AddPool(std::span<const DeviceSlice* const> slices) {
  const auto is_view = [](const Device& device) { return device.type == "mig" || device.type == "vfio"; };
  std::map<Text, Text> card_names;  // By UUID.
  for (const DeviceSlice* slice : slices) {
    for (const Device& device : slice->devices) {
      if (!is_view(device) && !device.uuid.empty()) card_names[device.uuid] = device.name;
    }
  }
  for (const DeviceSlice* slice : slices) {
    for (const Device& device : slice->devices) {
      const auto card = card_names.find(device.parent_uuid.empty() ? device.uuid : device.parent_uuid);
      if (is_view(device) && card != card_names.end()) {
        cards_[{slice->driver, slice->pool, device.name}] = card->second;
        continue;
      }
      Supply& supply = by_node_[slice->node.empty() ? device.node : slice->node];
      ++supply.count;
      if (supply.product.empty()) supply.product = device.product.empty() ? slice->driver : device.product;
    }
  }
}

DeviceIndex::Supply DeviceIndex::On(const Text& node) const {
  const auto found = by_node_.find(node);
  return found == by_node_.end() ? Supply{} : found->second;
}

std::optional<std::string> DeviceIndex::UnitOf(const DeviceAllocation& allocation) const {
  if (allocation.admin_access || !IsAcceleratorDriver(allocation.driver)) return std::nullopt;
  const auto card = cards_.find({allocation.driver, allocation.pool, allocation.device});
  return fmt::format("{}/{}/{}", allocation.driver, allocation.pool,
                     card == cards_.end() ? allocation.device : card->second);
}

}  // namespace runlens
