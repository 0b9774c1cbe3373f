#pragma once

#include <string>
#include <vector>

#include "base/json_writer.h"
#include "operations/cluster.h"

namespace runlens {

// The cluster's GPUs, and which of the figures are known.
struct GpuTotals {
  GpuCount count;
  bool knows_nodes = true;
  bool knows_pods = true;  // Of all namespaces: with some missing, GPUs in use would pass for free.
  Sight sight;

  static GpuTotals Of(const Cluster& cluster, const Snapshot& snapshot);
  // The member "gpus".
  void Write(JsonWriter& json) const;
  // Says why figures are missing, where the input simply lacks their objects.
  void AddErrors(std::vector<std::string>& errors) const;
};

// Fetches what the totals need.
void ReadGpus(Cluster& cluster, const std::stop_token& stop);

}  // namespace runlens
