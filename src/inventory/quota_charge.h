#pragma once

#include <absl/functional/function_ref.h>

#include <compare>
#include <map>

#include "model/workload.h"

namespace runlens {

struct FlavorResource {
  Text flavor;
  Text resource;

  auto operator<=>(const FlavorResource&) const = default;
};

using QuotaAmounts = std::map<FlavorResource, Amount>;

inline Amount At(const QuotaAmounts& amounts, const FlavorResource& of) {
  const auto found = amounts.find(of);
  return found == amounts.end() ? 0 : found->second;
}

// What a Workload that holds quota is charged, less what its finished pods have given back.
QuotaAmounts ChargeOf(const Workload& workload);
Amount ChargeOf(const Workload& workload, const FlavorResource& of);
// The same for each of its pod sets and resources in turn, without making a map.
void ForEachCharge(const Workload& workload,
                   absl::FunctionRef<void(const Text& flavor, const Text& resource, Amount amount)> visit);

// The sum of the charges of Workloads that come and go.
class ChargeSum {
 public:
  // `times` is 1 for a Workload that comes, and -1 for one that goes.
  void Add(const Workload& workload, int times);
  QuotaAmounts Total() const;
  bool empty() const { return parts_.empty(); }

 private:
  struct Part {
    __int128 amount = 0;  // A sum that had saturated could not be taken apart again.
    std::int64_t workloads = 0;
  };

  std::map<FlavorResource, Part> parts_;
};

}  // namespace runlens
