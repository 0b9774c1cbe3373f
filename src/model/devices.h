#pragma once

#include <cstdint>
#include <vector>

#include "model/object.h"

// Dynamic Resource Allocation: devices that appear in no node's capacity.
namespace runlens {

struct Device {
  Text name;
  Text type;  // The attributes "type", "productName", "uuid" and "parentUUID".
  Text product;
  Text uuid;
  Text parent_uuid;
  Text node;  // Only where the slice names none.
};

// A ResourceSlice.
struct DeviceSlice : ObjectOf<Kind::kDeviceSlice> {
  Text driver;
  Text pool;
  std::int64_t pool_generation = 0;  // Only the slices of a pool's highest generation count.
  Text node;
  std::vector<Device> devices;
};

struct DeviceAllocation {
  Text driver;
  Text pool;
  Text device;
  bool admin_access = false;  // A monitor's look at the device, which does not use it up.
};

// A ResourceClaim.
struct DeviceClaim : ObjectOf<Kind::kDeviceClaim> {
  std::vector<DeviceAllocation> devices;  // Empty until it is allocated.
};

}  // namespace runlens
