#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "metrics/datagrams.h"
#include "model/workload.h"

namespace runlens {

// What the events and the goodput of a Workload are both tagged with. `cluster_queue` can be empty.
Tags WorkloadTags(const Workload& workload, std::string_view cluster_queue);

// Turns changes of Workloads' conditions into the events of Datadog's Kueue integration. Not thread-safe.
class WorkloadEvents {
 public:
  // The events since the last call. The first call only takes note, and a Workload that is gone gives none.
  std::vector<DatadogEvent> Compare(std::span<const Workload* const> workloads);

 private:
  struct Seen {
    std::vector<Condition> conditions;  // Without their messages, whose changes do not count.
    Text cluster_queue;                 // The last that it had: an eviction takes it away.
    std::int32_t events = 0;
    std::uint64_t round = 0;
  };
  struct ByHash {
    std::size_t operator()(const Text& text) const { return text.hash(); }
  };

  static void Tell(const Workload& workload, Seen& seen, std::vector<DatadogEvent>& events);

  std::unordered_map<Text, Seen, ByHash> seen_;  // By UID.
  std::uint64_t round_ = 0;
};

}  // namespace runlens
