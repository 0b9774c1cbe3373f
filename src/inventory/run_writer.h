#pragma once

#include <vector>

#include "inventory/state.h"

namespace runlens {

// Joins again, or drops, each run that has one of the `touched` keys in it. `view` looks at `state`.
void WriteRuns(InventoryState& state, const Snapshot& view, std::vector<Key> touched);

}  // namespace runlens
