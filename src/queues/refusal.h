#pragma once

#include <cstdint>
#include <span>

#include "model/workload.h"

// What Kueue's last attempt to admit a Workload came to, by its QuotaReserved condition. The reasons are granular from
// Kueue 0.20 on. Before that, only the message tells.
namespace runlens {

enum class Refusal : std::uint8_t {
  kNone,          // It has not been tried since it was queued, or nothing says why it failed.
  kQuota,         // No flavor that suits it had the quota.
  kOvertaken,     // It had the quota, or victims, until another head was served first.
  kPreempting,    // Its victims are stopping.
  kTopology,      // It had the quota, but no nodes.
  kPodsNotReady,  // It had the quota, but Kueue waits for the pods of others.
  kInvalid,       // It is misconfigured: its requests break a rule, or name devices that Kueue cannot count.
};

// Empty if it holds quota, or was never tried.
const Condition& RefusalConditionOf(const Workload& workload);
Refusal RefusalOf(const Workload& workload);

// Whether Kueue refuses `workload` for `uncovered`, which its queue has no quota for. It can be set to ignore
// resources, which only its own words or sums reveal.
bool IsRefusedAsUncovered(const Workload& workload, std::span<const Text> uncovered);

}  // namespace runlens
