#include "queues/refusal.h"

#include <algorithm>

#include "base/text/strings.h"
#include "inventory/accelerators.h"

namespace runlens {
namespace {

struct RefusalSign {
  Refusal refusal;
  std::string_view reason;
  std::string_view words;
};

// First match wins. A message about victims or a topology also says what is short.
constexpr RefusalSign kRefusalSigns[] = {
    {Refusal::kPreempting, "WaitingForPreemptedWorkloads", "Pending the preemption"},
    {Refusal::kPodsNotReady, "WaitingForPodsReady", ""},
    {Refusal::kPodsNotReady, "Waiting", ""},
    {Refusal::kInvalid, "DRAResourcesUnresolved", "DRA configuration"},
    {Refusal::kInvalid, "Misconfigured", "LimitRange"},
    {Refusal::kInvalid, "UnrecordableResourceUsage", "resources validation failed"},
    {Refusal::kOvertaken, "", "no longer fits after processing"},
    {Refusal::kOvertaken, "", "overlapping preemption targets"},
    {Refusal::kTopology, "TopologyPlacementFailed", "topology \""},
    {Refusal::kTopology, "", "no topology domains"},
    {Refusal::kQuota, "WaitingForQuota", "couldn't assign"},
    {Refusal::kQuota, "ExceedsMaxQuota", ""},
    {Refusal::kQuota, "NoMatchingFlavor", ""},
};

}  // namespace

const Condition& RefusalConditionOf(const Workload& workload) {
  static const Condition kNone;
  const Condition* reserved = workload.FindCondition("QuotaReserved");
  return reserved == nullptr || reserved->is_true() ? kNone : *reserved;
}

Refusal RefusalOf(const Workload& workload) {
  const Condition& condition = RefusalConditionOf(workload);
  if (condition.reason.empty() && condition.message.empty()) return Refusal::kNone;
  const auto* sign = std::ranges::find_if(kRefusalSigns, [&](const RefusalSign& row) {
    return (!row.reason.empty() && condition.reason == row.reason) ||
           (!row.words.empty() && Contains(condition.message, row.words));
  });
  return sign == std::end(kRefusalSigns) ? Refusal::kNone : sign->refusal;
}

bool IsRefusedAsUncovered(const Workload& workload, std::span<const Text> uncovered) {
  if (uncovered.empty()) return false;
  const Condition& condition = RefusalConditionOf(workload);
  const Text& message = condition.message;
  if (Contains(message, "couldn't assign flavors")) return Contains(message, "unavailable in ClusterQueue");
  // Kueue gets as far as any other refusal only with a Workload whose resources it has accepted.
  const bool got_further = RefusalOf(workload) != Refusal::kNone && condition.reason != "NoMatchingFlavor";
  if (got_further || Contains(message, "topology")) return false;
  return !workload.requests.empty() || IsAccelerator(uncovered.front());
}

}  // namespace runlens
