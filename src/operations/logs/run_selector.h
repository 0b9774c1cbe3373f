#pragma once

#include <vector>

#include "inventory/inventory.h"
#include "logs/store.h"
#include "operations/services.h"

namespace runlens {

// The pods of `run` that history has seen, if `store` can have lines of deleted pods. Hold no snapshot.
std::vector<RunPod> RememberedPods(Services& services, const LogStore& store, const Run& run);

// Selects what `store` can have of the pods of `run`, and of `remembered` ones.
LogSelector SelectorOfPods(const Run& run, const Snapshot& snapshot, const LogStore& store,
                           const std::vector<RunPod>& remembered);

}  // namespace runlens
