#include "admission/fair_share.h"

#include <algorithm>

namespace runlens {

const Resources& FairShares::LendableBy(const QuotaNode& cohort) {
  const auto [known, is_new] = lendable_.try_emplace(&cohort);
  if (is_new) {
    for (const auto& [of, unused] : cohort.root().subtree()) {
      Amount& sum = known->second[of.resource];
      sum = SaturatingAdd(sum, cohort.Potential(of));
    }
  }
  return known->second;
}

FairShare FairShares::Of(const QuotaNode& node, const QuotaUsage& usage) {
  Resources borrowed;
  for (const auto& [of, cell] : node.cells()) {
    const Amount amount = usage.Borrowed(cell);
    if (amount > 0) borrowed[of.resource] = SaturatingAdd(borrowed.Get(of.resource), amount);
  }
  double ratio = 0;
  for (const auto& [resource, amount] : borrowed) {
    const Amount lendable = LendableBy(*node.parent()).Get(resource);
    // In thousandths, as Kueue has it, so that the same shares are rounded to a tie.
    if (lendable > 0) ratio = std::max(ratio, static_cast<double>(amount) * 1000 / static_cast<double>(lendable));
  }
  if (node.fair_weight() > 0) return {.value = ratio / node.fair_weight()};
  return {.is_weightless = ratio > 0, .value = ratio};
}

}  // namespace runlens
