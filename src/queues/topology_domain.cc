#include "queues/topology_domain.h"

#include <algorithm>

namespace runlens {

const ResourceFlavor* FlavorWithTopology(const std::vector<Text>& flavors, const Snapshot& snapshot) {
  for (const Text& name : flavors) {
    const auto* flavor = snapshot.Find<ResourceFlavor>({}, name);
    if (flavor != nullptr && !flavor->topology.empty()) return flavor;
  }
  return nullptr;
}

std::vector<Text> LabelsOfDomain(const Text& level, const Topology* topology) {
  // Two blocks can each have a "rack-1", so the levels above are part of a domain's name.
  std::vector<Text> levels;
  if (topology != nullptr && std::ranges::count(topology->levels, level) > 0) {
    levels.assign(topology->levels.begin(), std::ranges::find(topology->levels, level));
  }
  if (!level.empty()) levels.push_back(level);
  return levels;
}

}  // namespace runlens
