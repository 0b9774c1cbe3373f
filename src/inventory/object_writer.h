#pragma once

#include <vector>

#include "inventory/state.h"

namespace runlens {

// Stores the objects of `batches` and keeps their indexes. Adds to `touched` a key in each run that they can
// have changed, with repeats. `view` looks at `state`.
void WriteObjects(InventoryState& state, const Snapshot& view, std::vector<Batch> batches, std::vector<Key>& touched);

}  // namespace runlens
