#pragma once

#include <string>
#include <vector>

#include "base/json/json_writer.h"
#include "cluster/node_failures.h"
#include "inventory/gpus.h"
#include "nodes/health.h"

namespace runlens {

// One node of the `nodes` reply. Must not outlive its snapshot.
struct NodeReport {
  const Node* node = nullptr;
  NodeGpus gpus;
  std::vector<RunPtr> failed_runs;
  std::vector<std::string> problems;  // In a few words each. A cordon or a taint is somebody's choice, and not one.

  bool lists_only_gpu_runs = false;

  static NodeReport Of(const Node& node, const Snapshot& snapshot, const NodeFailures& failures);
};

// Both write members of an object that the caller opens and closes. `knows_pods`: those of all namespaces were read.
void WriteNodeReport(JsonWriter& json, const NodeReport& row, const Snapshot& snapshot, bool knows_gpu_use);
void WriteNodeDetail(JsonWriter& json, const Node& node, const Snapshot& snapshot, bool knows_pods);

}  // namespace runlens
