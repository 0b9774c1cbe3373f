#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "inventory/snapshot.h"

namespace runlens {

// The domains of one level of a flavor's topology.
struct TopologyLevel {
  static constexpr std::array<std::string_view, 3> kStates = {"available", "partially_used", "fully_used"};

  Text flavor;
  Text node_label;
  std::array<std::int64_t, kStates.size()> domains{};

  std::string_view short_label() const { return node_label.view().substr(node_label.view().rfind('/') + 1); }
};

// Nothing unless all nodes and pods are known: an unseen pod would make its domain look available.
std::vector<TopologyLevel> TopologyLevels(const Snapshot& snapshot);

}  // namespace runlens
