#pragma once

#include <cstdint>

#include "model/workload.h"

namespace runlens {

// A Workload's place in an ordered list: higher priority first, then earlier, then by UID.
struct QueueEntry {
  std::int32_t priority = 0;  // Zero in the lists that go by time alone.
  Time since;
  const Workload* workload = nullptr;

  // As Kueue orders pending Workloads, but for what it knows only in memory.
  static QueueEntry Pending(const Workload& workload);
  // By the time at which `condition` became true.
  static QueueEntry Since(const Workload& workload, std::string_view condition);

  bool operator<(const QueueEntry& other) const;
};

// Whether a pending Workload is gated, on hold, or backing off after an eviction.
bool IsKeptOutOfQueue(const Workload& workload, Time now);

}  // namespace runlens
