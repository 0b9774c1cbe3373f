#include "inventory/quota_charge.h"

#include <algorithm>

namespace runlens {

QuotaAmounts ChargeOf(const Workload& workload) {
  QuotaAmounts charge;
  for (const PodSetAssignment& assignment : workload.assignments) {
    const auto set = std::ranges::find(workload.pod_sets, assignment.name, &PodSet::name);
    const auto given_back = std::ranges::find(workload.reclaimable, assignment.name, &PodSetCount::name);
    const Amount declared = set == workload.pod_sets.end() ? assignment.count.value_or(0) : set->count;
    const Amount admitted = assignment.count.value_or(declared);
    const Amount left =
        std::max<Amount>(declared - (given_back == workload.reclaimable.end() ? 0 : given_back->count), 0);
    for (const auto& [resource, amount] : assignment.usage) {
      Amount& sum = charge[{assignment.flavors.Get(resource), resource}];
      sum = SaturatingAdd(sum, left < admitted ? amount / admitted * left : amount);
    }
  }
  return charge;
}

void ChargeSum::Add(const Workload& workload, int times) {
  for (const auto& [of, amount] : ChargeOf(workload)) {
    Part& part = parts_[of];
    part.amount += static_cast<__int128>(amount) * times;
    part.workloads += times;
    if (part.workloads == 0) parts_.erase(of);
  }
}

QuotaAmounts ChargeSum::Total() const {
  QuotaAmounts total;
  for (const auto& [of, part] : parts_)
    total[of] = static_cast<Amount>(std::clamp<__int128>(part.amount, -kMaxAmount, kMaxAmount));
  return total;
}

}  // namespace runlens
