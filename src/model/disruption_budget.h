#pragma once

#include <cstdint>
#include <optional>

#include "model/object.h"
#include "model/selector.h"

namespace runlens {

// A PodDisruptionBudget.
struct DisruptionBudget : ObjectOf<Kind::kDisruptionBudget> {
  std::optional<Selector> selector;  // Without one it covers no pod; with an empty one, its whole namespace.
  Text unhealthy_policy;             // AlwaysAllow, or IfHealthyBudget when empty.
  std::int32_t allowed = 0;          // Evictions that it would let through now.
  std::int32_t healthy = 0;
  std::int32_t wanted_healthy = 0;
};

}  // namespace runlens
