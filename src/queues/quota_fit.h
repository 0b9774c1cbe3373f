#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "queues/demand.h"

namespace runlens {

// How near a pending Workload is to its quota, at its smallest, leaving preemption and topology aside.
struct QuotaFit {
  enum class Outcome : std::uint8_t { kFits, kMustWait, kNeverFits, kNoFlavor };  // From best to worst.

  struct Shortage {
    FlavorResource of;
    Amount need = 0;
    Amount available = 0;
    Amount maximum = 0;
    Amount held = 0;  // By the slice of an elastic job that it replaces. The need comes on top.
  };

  Outcome outcome = Outcome::kFits;
  std::vector<Shortage> shortages;         // In the flavors that come nearest. What can never fit first, then GPUs.
  std::vector<std::string> objections;     // Why each flavor that was passed over does not suit the pods.
  std::vector<Text> uncovered;             // Requested, but in none of the queue's resource groups.
  std::vector<std::vector<Text>> flavors;  // For each pod set.
};

QuotaFit FitToQuota(const Demand& demand, const QuotaUsage& usage);
QuotaFit FitToQuota(const Workload& workload, const QuotaNode& queue, const Snapshot& snapshot);

// The admitted slice of an elastic job whose place `workload` is to take. Null if there is none.
const Workload* ReplacedBy(const Workload& workload, const Snapshot& snapshot);

// `spec` as it would be once admitted: with the node labels and tolerations of `flavors`.
PodSpec WithFlavors(PodSpec spec, const std::vector<Text>& flavors, const Snapshot& snapshot);

}  // namespace runlens
