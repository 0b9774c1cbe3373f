#pragma once

#include "inventory/nodes/node_index.h"

namespace runlens {

// The nodes, sorted by the first thing that keeps one pod off each. Must not outlive its snapshot.
struct NodeSurvey {
  const NodeIndex& index;
  NodeSet unselected;
  NodeSet tainted;
  NodeSet full;  // Selected and tolerated, but without the room.
  NodeSet fitting;

  NodeSurvey(const PodSpec& spec, const Snapshot& snapshot);
};

}  // namespace runlens
