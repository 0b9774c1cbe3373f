#include "inventory/nodes/device_index.h"

#include <algorithm>
#include <utility>

#include "inventory/accelerators.h"

namespace runlens {
namespace {

bool IsViewOfCard(const Device& device) { return device.type == "mig" || device.type == "vfio"; }

bool HoldsAccelerator(const DeviceAllocation& allocation) {
  return !allocation.admin_access && IsAcceleratorDriver(allocation.driver);
}

// The scheduler ignores the effect None, and any that it does not know.
const Taint* FindDeviceTaint(const DeviceSlice& slice, const Device& device,
                             std::span<const DeviceTaintRule* const> rules) {
  const auto repels = [](const Taint& taint) { return taint.effect == "NoSchedule" || taint.effect == "NoExecute"; };
  const auto allows = [](const Text& wanted, const Text& name) { return wanted.empty() || wanted == name; };
  if (const auto own = std::ranges::find_if(device.taints, repels); own != device.taints.end()) return &*own;
  for (const DeviceTaintRule* rule : rules) {
    if (allows(rule->pool, slice.pool) && allows(rule->driver, slice.driver) && allows(rule->device, device.name) &&
        repels(rule->taint)) {
      return &rule->taint;
    }
  }
  return nullptr;
}

}  // namespace

std::string DeviceIndex::Offer::Path() const {
  return fmt::format("{}/{}/{}", slice->driver, slice->pool, device->name);
}

void DeviceIndex::SetSlices(std::span<const DeviceSlice* const> slices) {
  offers_.clear();
  by_node_.clear();
  totals_.clear();
  std::map<std::pair<Text, Text>, std::vector<const DeviceSlice*>> pools;
  std::vector<const DeviceTaintRule*> rules;
  for (const DeviceSlice* slice : slices) {
    if (slice->rule) rules.push_back(&*slice->rule);
    if (slice->rule || !IsAcceleratorDriver(slice->driver)) continue;
    std::vector<const DeviceSlice*>& newest = pools[{slice->driver, slice->pool}];
    if (!newest.empty() && newest.front()->pool_generation < slice->pool_generation) newest.clear();
    if (newest.empty() || newest.front()->pool_generation == slice->pool_generation) newest.push_back(slice);
  }
  for (const auto& [name, pool] : pools) AddPool(pool, rules);
}

void DeviceIndex::AddPool(std::span<const DeviceSlice* const> slices, std::span<const DeviceTaintRule* const> rules) {
  std::vector<Offer*> offers;
  std::map<Text, const Offer*> cards;  // By UUID.
  for (const DeviceSlice* slice : slices) {
    for (const CounterSet& set : slice->shared_counters) totals_[{slice->driver, slice->pool, set.name}] = set.counters;
    for (const Device& device : slice->devices) {
      const auto [entry, is_new] = offers_.try_emplace({slice->driver, slice->pool, device.name});
      if (!is_new) continue;
      Offer& offer = entry->second;
      offer = {slice, &device, &offer, FindDeviceTaint(*slice, device, rules), device.type == "mig"};
      offers.push_back(&offer);
      by_node_[offer.node()].push_back(&offer);
      if (!IsViewOfCard(device) && !device.uuid.empty()) cards[device.uuid] = &offer;
    }
  }
  std::map<Id, std::vector<Offer*>> by_counter_set;
  for (Offer* offer : offers) {
    const Device& device = *offer->device;
    // The slice that has the counters can be missing while a driver publishes.
    for (const CounterSet& set : device.consumes) {
      Resources& total = totals_[offer->IdOf(set.name)];
      for (const auto& [counter, amount] : set.counters) total[counter] = std::max(total.Get(counter), amount);
    }
    const auto card = cards.find(device.parent_uuid.empty() ? device.uuid : device.parent_uuid);
    if (IsViewOfCard(device) && card != cards.end()) {
      offer->unit = card->second;
    } else if (!device.consumes.empty()) {
      by_counter_set[offer->IdOf(device.consumes.front().name)].push_back(offer);
    }
  }
  for (auto& [set, sharing] : by_counter_set) ChooseUnits(std::move(sharing));
}

// Of devices that share counters, the largest that can be had together are the units. Each of the others is a part of
// the unit that it collides with.
void DeviceIndex::ChooseUnits(std::vector<Offer*> offers) {
  // A device that spans several cards is not one card.
  std::ranges::stable_sort(offers, {}, [&](const Offer* offer) {
    return std::tuple(offer->device->consumes.size(), offer->is_slice, -ShareOf(*offer));
  });
  std::vector<Offer*> units;
  Counters taken;
  for (Offer* offer : offers) {
    if (units.empty() || Fits(*offer, taken)) {
      Consume(*offer, taken);
      units.push_back(offer);
      continue;
    }
    Counters its_own;
    Consume(*offer, its_own);
    const auto collides = std::ranges::find_if(units, [&](const Offer* unit) { return !Fits(*unit, its_own); });
    offer->unit = collides == units.end() ? units.front() : *collides;
  }
  for (Offer* unit : units) unit->is_slice |= unit->device->type != "gpu" && units.size() > 1;
}

double DeviceIndex::ShareOf(const Offer& offer) const {
  double share = 0;
  for (const CounterSet& set : offer.device->consumes) {
    const Resources& total = totals_.at(offer.IdOf(set.name));
    for (const auto& [counter, whole] : total) {
      if (whole <= 0) continue;
      share += static_cast<double>(set.counters.Get(counter)) / static_cast<double>(whole) /
               static_cast<double>(total.size());
    }
  }
  return share;
}

bool DeviceIndex::Fits(const Offer& offer, const Counters& taken) const {
  return std::ranges::all_of(offer.device->consumes, [&](const CounterSet& set) {
    const Id id = offer.IdOf(set.name);
    const auto gone = taken.find(id);
    return gone == taken.end() || std::ranges::all_of(set.counters, [&](const Resources::Entry& need) {
             return SaturatingAdd(gone->second.Get(need.first), need.second) <= totals_.at(id).Get(need.first);
           });
  });
}

void DeviceIndex::Consume(const Offer& offer, Counters& taken) {
  for (const CounterSet& set : offer.device->consumes) AddResources(taken[offer.IdOf(set.name)], set.counters);
}

void DeviceIndex::CountClaim(const DeviceClaim& claim, int sign) {
  for (const DeviceAllocation& allocation : claim.devices) {
    const Id id{allocation.driver, allocation.pool, allocation.device};
    if (HoldsAccelerator(allocation) && (claims_[id] += sign) == 0) claims_.erase(id);
  }
}

DeviceIndex::Supply DeviceIndex::On(const Text& node, const std::set<std::string>& in_use,
                                    const std::set<Text>& unhealthy) const {
  Supply supply;
  const auto offers = by_node_.find(node);
  if (offers == by_node_.end()) return supply;
  Counters taken;
  std::set<const Offer*> gone;
  for (const Offer* offer : offers->second) {
    const bool is_claimed = claims_.contains(offer->IdOf(offer->device->name));
    if (is_claimed) Consume(*offer, taken);
    if (is_claimed || (!unhealthy.empty() && unhealthy.contains(Text(offer->Path())))) gone.insert(offer->unit);
  }
  for (const Offer* offer : offers->second) {
    if (offer->unit != offer) continue;
    ++supply.count;
    if (offer->is_slice) ++supply.slices;
    if (supply.product.empty()) supply.product = offer->device->product;
    if (offer->taint != nullptr && ++supply.tainted == 1) supply.taint = *offer->taint;
    if (offer->taint == nullptr && !gone.contains(offer) && Fits(*offer, taken)) {
      Consume(*offer, taken);
    } else if (!in_use.contains(offer->Path())) {
      ++supply.withheld;
    }
  }
  supply.driver = offers->second.front()->slice->driver;
  if (supply.product.empty()) supply.product = supply.driver;
  return supply;
}

std::optional<std::string> DeviceIndex::UnitOf(const DeviceAllocation& allocation) const {
  if (!HoldsAccelerator(allocation)) return std::nullopt;
  const auto offer = offers_.find({allocation.driver, allocation.pool, allocation.device});
  if (offer != offers_.end()) return offer->second.unit->Path();
  return fmt::format("{}/{}/{}", allocation.driver, allocation.pool, allocation.device);
}

Text DeviceIndex::NodeOf(const DeviceAllocation& allocation) const {
  const auto offer = offers_.find({allocation.driver, allocation.pool, allocation.device});
  return offer == offers_.end() ? Text() : offer->second.node();
}

}  // namespace runlens
