#pragma once

#include <optional>
#include <vector>

#include "nodes/fit.h"

namespace runlens {

// The nodes, sorted by the first thing that keeps one pod off each. Must not outlive its snapshot.
struct NodeSurvey {
  using Entries = std::vector<const NodeRoom::Entry*>;

  Entries unselected;
  Entries tainted;
  Entries full;  // Selected and tolerated, but without the room.
  Entries fitting;

  NodeSurvey(const PodSpec& spec, const Snapshot& snapshot);
};

// Whether the pod would fit on the node if that were empty.
bool IsLargeEnough(const PodSpec& spec, const Node& node);

}  // namespace runlens
