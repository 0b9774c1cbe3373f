#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "queues/quota_tree.h"

namespace runlens {

// What Kueue's flavor assigner would make of a pending Workload, leaving preemption and topology aside.
struct QuotaFit {
  enum class Outcome : std::uint8_t { kFits, kMustWait, kNeverFits, kNoFlavor };  // From best to worst.

  struct Shortage {
    FlavorResource of;
    Amount need = 0;
    Amount available = 0;
    Amount maximum = 0;
  };

  Outcome outcome = Outcome::kFits;
  std::vector<Shortage> shortages;         // In the flavors that come nearest. What can never fit first, then GPUs.
  std::vector<std::string> objections;     // Why each flavor that was passed over does not suit the pods.
  std::vector<Text> uncovered;             // Requested, but in none of the queue's resource groups.
  QuotaAmounts demand;                     // In the flavors that come nearest.
  std::vector<std::vector<Text>> flavors;  // For each pod set.
};

QuotaFit FitToQuota(const Workload& workload, const QuotaNode& queue, const Snapshot& snapshot);

// The admitted slice of an elastic job whose place `workload` is to take. Null if there is none.
const Workload* ReplacedBy(const Workload& workload, const Snapshot& snapshot);

// The fewest pods of `set` that Kueue would admit now.
std::int32_t PodsToAdmit(const Workload& workload, const PodSet& set);
// `spec` as it would be once admitted: with the node labels and tolerations of `flavors`.
PodSpec WithFlavors(PodSpec spec, const std::vector<Text>& flavors, const Snapshot& snapshot);

}  // namespace runlens
