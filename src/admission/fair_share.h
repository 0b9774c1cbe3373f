#pragma once

#include <compare>
#include <map>
#include <vector>

#include "queues/quota_tree.h"

namespace runlens {

// How much a queue or cohort borrows of the resource that it borrows most of, for its weight.
struct FairShare {
  bool is_weightless = false;  // It borrows with a weight of zero, which is more than any other share.
  double value = 0;

  auto operator<=>(const FairShare&) const = default;
};

// Kueue's dominant resource shares. Remembers what each cohort can lend, and so must not outlive the tree.
class FairShares {
 public:
  FairShare Of(const QuotaNode& node, const QuotaUsage& usage);

 private:
  // By resource, over all flavors.
  const Resources& LendableBy(const QuotaNode& cohort);

  std::map<const QuotaNode*, Resources> lendable_;
};

}  // namespace runlens
