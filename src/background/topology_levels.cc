#include "background/topology_levels.h"

#include <map>
#include <span>

#include "inventory/nodes/node_index.h"
#include "model/queue.h"

namespace runlens {
namespace {

constexpr std::string_view kTopologyResource = "nvidia.com/gpu";

std::vector<const FreeNode*> NodesInTopology(const ResourceFlavor& flavor, const Topology& topology,
                                             const NodeIndex& index) {
  NodeSet nodes = index.all();
  for (const auto& [key, value] : flavor.node_labels) nodes = index.labels().Meeting({key, "In", {value}}, nodes);
  for (const Text& level : topology.levels) nodes = index.labels().Meeting({level, "Exists", {}}, nodes);
  return index.List(nodes);
}

TopologyLevel CountDomains(const Snapshot& snapshot, std::span<const FreeNode* const> nodes,
                           std::span<const Text> levels) {
  std::map<std::vector<Text>, GpuCount> domains;
  for (const FreeNode* entry : nodes) {
    const Node* node = entry->node;
    std::vector<Text> path;
    for (const Text& level : levels) path.push_back(node->labels.Get(level));
    GpuCount& gpus = domains[path];
    gpus.capacity = SaturatingAdd(gpus.capacity, node->allocatable.Get(kTopologyResource));
    gpus.used = SaturatingAdd(gpus.used, snapshot.RequestedOn(*node).Get(kTopologyResource));
  }
  TopologyLevel level{.node_label = levels.back()};
  for (const auto& [path, gpus] : domains) {
    if (gpus.capacity > 0) ++level.domains.at((gpus.used > 0 ? 1 : 0) + (gpus.used >= gpus.capacity ? 1 : 0));
  }
  return level;
}

}  // namespace

std::vector<TopologyLevel> TopologyLevels(const Snapshot& snapshot) {
  std::vector<TopologyLevel> levels;
  if (!snapshot.IsComplete(Kind::kNode) || !snapshot.IsComplete(Kind::kPod)) return levels;
  for (const ResourceFlavor* flavor : snapshot.All<ResourceFlavor>()) {
    const auto* topology = snapshot.Find<Topology>({}, flavor->topology);
    if (topology == nullptr) continue;
    const std::vector<const FreeNode*> nodes = NodesInTopology(*flavor, *topology, NodeIndex::Of(snapshot));
    for (std::size_t depth = 1; depth <= topology->levels.size(); ++depth) {
      levels.push_back(CountDomains(snapshot, nodes, std::span(topology->levels).first(depth)));
      levels.back().flavor = flavor->name;
    }
  }
  return levels;
}

}  // namespace runlens
