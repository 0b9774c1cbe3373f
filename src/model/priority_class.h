#pragma once

#include <cstdint>
#include "model/object.h"

namespace runlens {

template <Kind kOfKind>
struct PriorityClassOf : ObjectOf<kOfKind> {
  std::int32_t value = 0;
  bool is_default = false;  // This and the next are a pod's PriorityClass's alone.
  Text preemption_policy;   // Never, or PreemptLowerPriority when empty.
};

using PriorityClass = PriorityClassOf<Kind::kPriorityClass>;
using WorkloadPriorityClass = PriorityClassOf<Kind::kWorkloadPriorityClass>;

}  // namespace runlens
