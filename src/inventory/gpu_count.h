#pragma once

#include "base/text/quantity.h"

namespace runlens {

struct GpuCount {
  Amount capacity = 0;
  Amount used = 0;  // Requested by bound, unfinished pods.
  Amount free = 0;
  Amount unusable = 0;  // Idle, but no new pod can get them.
  Amount slices = 0;    // Of the capacity: MIG slices, time slices and other parts of a card.

  void Add(const GpuCount& other, Amount times = 1) {
    capacity += times * other.capacity;
    used += times * other.used;
    free += times * other.free;
    unusable += times * other.unusable;
    slices += times * other.slices;
  }
};

}  // namespace runlens
