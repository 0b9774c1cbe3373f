#pragma once

#include <vector>

#include "inventory/snapshot.h"
#include "model/queue.h"

namespace runlens {

// The first of `flavors` that has a topology, in which Kueue places the pods itself. Null if none has.
const ResourceFlavor* FlavorWithTopology(const std::vector<Text>& flavors, const Snapshot& snapshot);

// The node labels whose values name a domain at `level` of a topology, which may be null. Without a level there are
// none.
std::vector<Text> LabelsOfDomain(const Text& level, const Topology* topology);

}  // namespace runlens
