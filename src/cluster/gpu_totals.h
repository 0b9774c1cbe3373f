#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json/json_writer.h"
#include "cluster/cluster.h"

namespace runlens {

// The cluster's GPUs, and which of the figures are known.
struct GpuTotals {
  GpuCount count;
  bool knows_nodes = true;
  bool knows_pods = true;     // Of all namespaces: with some missing, GPUs in use would pass for free.
  bool lacks_claims = false;  // Pods hold DRA devices through claims that were not read.
  Visibility visibility;
  // Set for a file that may lack the pods of other namespaces: those whose pods it has.
  std::optional<std::vector<std::string>> counted_namespaces;

  static GpuTotals Of(const Cluster& cluster, const Snapshot& snapshot);
  bool knows_gpu_use() const { return knows_pods && !lacks_claims; }
  // The member "gpus".
  void Write(JsonWriter& json) const;
  // Says why figures are missing, where the input simply lacks their objects.
  void AddErrors(std::vector<std::string>& errors) const;
  // Says what the room on nodes rests on, if the input may be partial.
  void AddRoomBasis(std::vector<std::string>& errors) const;
  // The same, for an answer that shows only the totals.
  void AddGpuBasis(std::vector<std::string>& errors) const;
};

// Fetches what the totals need.
void ReadGpus(Cluster& cluster, const std::stop_token& stop);

}  // namespace runlens
