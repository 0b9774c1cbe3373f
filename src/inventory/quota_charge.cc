#include "inventory/quota_charge.h"

#include <algorithm>

namespace runlens {

void ForEachCharge(const Workload& workload, absl::FunctionRef<void(const Text&, const Text&, Amount)> visit) {
  for (const PodSetAssignment& assignment : workload.assignments) {
    const auto set = std::ranges::find(workload.pod_sets, assignment.name, &PodSet::name);
    const auto given_back = std::ranges::find(workload.reclaimable, assignment.name, &PodSetCount::name);
    const Amount declared = set == workload.pod_sets.end() ? assignment.count.value_or(0) : set->count;
    const Amount admitted = assignment.count.value_or(declared);
    const Amount left =
        std::max<Amount>(declared - (given_back == workload.reclaimable.end() ? 0 : given_back->count), 0);
    for (const auto& [resource, amount] : assignment.usage)
      visit(assignment.flavors.Get(resource), resource, left < admitted ? amount / admitted * left : amount);
  }
}

QuotaAmounts ChargeOf(const Workload& workload) {
  QuotaAmounts charge;
  ForEachCharge(workload, [&](const Text& flavor, const Text& resource, Amount amount) {
    Amount& sum = charge[{flavor, resource}];
    sum = SaturatingAdd(sum, amount);
  });
  return charge;
}

Amount ChargeOf(const Workload& workload, const FlavorResource& of) {
  Amount sum = 0;
  ForEachCharge(workload, [&](const Text& flavor, const Text& resource, Amount amount) {
    if (resource == of.resource && flavor == of.flavor) sum = SaturatingAdd(sum, amount);
  });
  return sum;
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
