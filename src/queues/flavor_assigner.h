#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "queues/demand.h"

// Kueue's choice of flavors for one attempt to admit a Workload.
namespace runlens {

// How one resource, or all of a flavor's, could be had.
struct FlavorFit {
  // From worst to best. kReclaim takes from other queues only.
  enum class Mode : std::uint8_t { kNoFit, kNoVictims, kPreempt, kReclaim, kFit };

  Mode mode = Mode::kFit;
  int borrowing = 0;  // The height of the lowest cohort whose own quota covers it; 0 if the queue's does.
};

// For each part of a demand, the position of the flavor that an attempt starts from. Empty for the first of each.
using FlavorScan = std::vector<std::size_t>;
// The scans of several pod sets need not come round together, so retries are cut off here.
inline constexpr int kMostFlavorScans = 64;

struct Assignment {
  enum class Mode : std::uint8_t { kNoFit, kPreempt, kFit };

  Mode mode = Mode::kFit;
  int borrowing = 0;
  std::vector<std::int32_t> counts;            // By pod set.
  std::vector<const Demand::Option*> options;  // By part. For kNoFit, only those of the pod sets that had one.
  QuotaCharge charge;
  std::vector<const QuotaCell*> contested;  // Those that it takes preemption to get.
  FlavorScan next_scan;
};

struct PreemptionOracle {
  bool may_preempt_to_borrow = false;
  // What preempting for `amount` of one cell would come to. Without it there are no victims.
  std::function<FlavorFit(const QuotaCell& cell, Amount amount)> ask;
};

Assignment AssignFlavors(const Demand& demand, std::span<const std::int32_t> counts, const QuotaUsage& usage,
                         const FlavorScan& scan, const PreemptionOracle& oracle);

// The lowest cell, from `cell` up, whose subtree's own quota has room for `amount`. Null if none has.
const QuotaCell* LowestThatCovers(const QuotaCell& cell, Amount amount, const QuotaUsage& usage);
// See FlavorFit.
int BorrowingLevel(const QuotaCell& cell, Amount amount, const QuotaUsage& usage);

}  // namespace runlens
