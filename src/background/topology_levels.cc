#include "background/topology_levels.h"

#include <algorithm>
#include <map>
#include <span>

#include "model/queue.h"

namespace runlens {
namespace {

constexpr std::string_view kTopologyResource = "nvidia.com/gpu";

bool IsInTopology(const Node& node, const ResourceFlavor& flavor, const Topology& topology) {
  const auto has_label = [&](const Labels::Entry& label) {
    return node.labels.Has(label.first) && node.labels.Get(label.first) == label.second;
  };
  return node.system == System::kKubernetes && std::ranges::all_of(flavor.node_labels, has_label) &&
         std::ranges::all_of(topology.levels, [&](const Text& level) { return node.labels.Has(level); });
}

TopologyLevel CountDomains(const Snapshot& snapshot, std::span<const Node* const> nodes, std::span<const Text> levels) {
  std::map<std::vector<Text>, GpuCount> domains;
  for (const Node* node : nodes) {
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
    std::vector<const Node*> nodes = snapshot.All<Node>();
    std::erase_if(nodes, [&](const Node* node) { return !IsInTopology(*node, *flavor, *topology); });
    for (std::size_t depth = 1; depth <= topology->levels.size(); ++depth) {
      levels.push_back(CountDomains(snapshot, nodes, std::span(topology->levels).first(depth)));
      levels.back().flavor = flavor->name;
    }
  }
  return levels;
}

}  // namespace runlens
