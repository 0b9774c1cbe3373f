#pragma once

#include "base/quantity.h"

namespace runlens {

struct GpuCount {
  Amount capacity = 0;
  Amount used = 0;  // Requested by bound, unfinished pods.
  Amount free = 0;
  Amount unusable = 0;  // Not allocatable, or idle on an unready or cordoned node.

  void Add(const GpuCount& other, Amount times = 1) {
    capacity += times * other.capacity;
    used += times * other.used;
    free += times * other.free;
    unusable += times * other.unusable;
  }
};

}  // namespace runlens
