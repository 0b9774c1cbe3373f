#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/object.h"
#include "model/pod_spec.h"

// Dynamic Resource Allocation: devices that appear in no node's capacity.
namespace runlens {

// Named amounts, such as a card's memory, that several devices draw on.
struct CounterSet {
  Text name;
  Resources counters;
};

struct Device {
  Text name;
  Text type;  // The attributes "type", "productName", "uuid" and "parentUUID".
  Text product;
  Text uuid;
  Text parent_uuid;
  Text node;  // Only where the slice names none.
  std::vector<CounterSet> consumes;
  std::vector<Taint> taints;
};

// It taints the devices that match each name that it gives.
struct DeviceTaintRule {
  Text driver;
  Text pool;
  Text device;
  Taint taint;
};

// A ResourceSlice; or a DeviceTaintRule, which is needed wherever they are, and has only `rule`.
struct DeviceSlice : ObjectOf<Kind::kDeviceSlice> {
  Text driver;
  Text pool;
  std::int64_t pool_generation = 0;  // Only the slices of a pool's highest generation count.
  Text node;
  std::vector<Device> devices;
  std::vector<CounterSet> shared_counters;  // Of the whole pool.
  std::optional<DeviceTaintRule> rule;
};

struct DeviceAllocation {
  Text driver;
  Text pool;
  Text device;
  bool admin_access = false;  // A monitor's look at the device, which does not use it up.
};

struct DeviceRequest {
  Text device_class;  // Empty for a list of alternatives.
  Text mode;          // ExactCount when empty, or All.
  std::int64_t count = 1;
  bool admin_access = false;
  bool has_selectors = false;
};

// A ResourceClaim.
struct DeviceClaim : ObjectOf<Kind::kDeviceClaim> {
  std::vector<DeviceRequest> requests;
  std::vector<DeviceAllocation> devices;  // Empty until it is allocated.
};

}  // namespace runlens
