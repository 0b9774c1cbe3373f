#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "model/devices.h"

namespace runlens {

// The accelerators that ResourceSlices offer, and which of them claims hold. A card can be listed several times, whole
// and in parts; it counts once. What counts is called a unit: a card, or a part of one that is not offered whole.
class DeviceIndex {
 public:
  struct Supply {
    std::int64_t count = 0;
    std::int64_t slices = 0;
    std::int64_t tainted = 0;
    // Not among the units in use, yet not to be had: tainted, unhealthy, claimed, or crowded out by a claimed device.
    std::int64_t withheld = 0;
    Text product;
    Text driver;
    Taint taint;  // One of them.
  };

  DeviceIndex() = default;
  DeviceIndex(const DeviceIndex&) = delete;
  DeviceIndex& operator=(const DeviceIndex&) = delete;

  // Points into `slices` until the next call.
  void SetSlices(std::span<const DeviceSlice* const> slices);
  // Counts the devices of `claim` in (1) or out (-1).
  void CountClaim(const DeviceClaim& claim, int sign);

  // `in_use` are the units that the node's pods hold, as UnitOf names them. `unhealthy` are ids of devices.
  Supply On(const Text& node, const std::set<std::string>& in_use = {}, const std::set<Text>& unhealthy = {}) const;
  // What `allocation` uses up, the same for two parts of one listed card. Nothing if it is no accelerator.
  std::optional<std::string> UnitOf(const DeviceAllocation& allocation) const;
  // Empty if no slice offers it.
  Text NodeOf(const DeviceAllocation& allocation) const;
  bool empty() const { return offers_.empty(); }

 private:
  using Id = std::tuple<Text, Text, Text>;   // A driver, a pool and a name in it.
  using Counters = std::map<Id, Resources>;  // By the id of their set.

  struct Offer {
    const DeviceSlice* slice = nullptr;
    const Device* device = nullptr;
    const Offer* unit = nullptr;  // Itself, or the one that it is a part of.
    const Taint* taint = nullptr;
    bool is_slice = false;

    Id IdOf(const Text& name) const { return {slice->driver, slice->pool, name}; }
    const Text& node() const { return slice->node.empty() ? device->node : slice->node; }
    std::string Path() const;
  };

  void AddPool(std::span<const DeviceSlice* const> slices, std::span<const DeviceTaintRule* const> rules);
  void ChooseUnits(std::vector<Offer*> offers);
  // The mean share that it takes of the counters of its sets.
  double ShareOf(const Offer& offer) const;
  bool Fits(const Offer& offer, const Counters& taken) const;
  static void Consume(const Offer& offer, Counters& taken);

  std::map<Id, Offer> offers_;
  std::map<Text, std::vector<const Offer*>> by_node_;
  Counters totals_;
  std::map<Id, int> claims_;  // How many hold each device.
};

}  // namespace runlens
