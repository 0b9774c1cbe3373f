#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "model/devices.h"

namespace runlens {

// The accelerators that ResourceSlices offer. A card can be listed several times, whole and in parts; it counts once.
class DeviceIndex {
 public:
  struct Supply {
    std::int64_t count = 0;
    Text product;
  };

  DeviceIndex() = default;
  explicit DeviceIndex(std::span<const DeviceSlice* const> slices);

  Supply On(const Text& node) const;
  // What `allocation` uses up, the same for two parts of one listed card. Nothing if it is no accelerator.
  std::optional<std::string> UnitOf(const DeviceAllocation& allocation) const;

 private:
  void AddPool(std::span<const DeviceSlice* const> slices);

  std::map<Text, Supply> by_node_;
  std::map<std::tuple<Text, Text, Text>, Text> cards_;  // A part's driver, pool and name, to the name of its card.
};

}  // namespace runlens
