#pragma once

#include <cstddef>
#include <vector>

#include "diagnose/failed/fault.h"

namespace runlens {

// The faults of one attempt, and who is to blame among them.
struct Blame {
  std::vector<PodFault> faults;  // The likeliest culprit first. Empty if no pod shows one.
  std::size_t alike = 1;         // How many of the first failed in the same way.
  bool is_shared = false;        // All pods failed alike, so that none of them is to blame.
  std::size_t unheard = 0;       // How many lack the log that others were judged by. Counts are then lower bounds.
  const PodFault* misdated = nullptr;  // One of `faults` whose node's clock is off, where time decided the order.
  bool is_close = false;               // Another failed on its own account at about the same time.
  // Every fault is a peer's doing. `silent` is then the one rank that the others waited for, if there is just one.
  bool has_only_victims = false;
  const RunPod* silent = nullptr;
};

// Role beats time: a pod that failed on its own account comes before one that exited earlier as its victim.
// Reads the logs of the likeliest pods first, and no more than it takes.
Blame AssignBlame(Inquiry& inquiry);

}  // namespace runlens
