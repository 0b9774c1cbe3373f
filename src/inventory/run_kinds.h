#pragma once

#include <cstdint>
#include <string_view>

#include "model/run.h"

namespace runlens {

// How one kind of owner runs its pods and says that it is over.
struct RunKind {
  enum class Wants : std::uint8_t {
    kReplicas,     // All of its pod sets, for ever.
    kEachOnce,     // All of its pod sets, until each pod has succeeded.
    kCompletions,  // As many at once as are left to do.
    kItsChildren,  // Whatever the owners below it want.
  };
  struct Ending {
    Run::Outcome outcome = Run::Outcome::kOpen;
    Time at;
  };

  std::string_view group;
  std::string_view kind;
  Wants wants;
  Ending (*ending)(const Owner& owner);
};

// Null for any other owner, whose state comes from its pods.
const RunKind* FindRunKind(const Owner& owner);

// The pods in `sets`; for an autoscaled set, the fewest that will do.
std::int64_t CountPods(const std::vector<PodSet>& sets);

}  // namespace runlens
