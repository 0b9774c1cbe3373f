#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json/json_writer.h"
#include "queues/gpu_sums.h"

namespace runlens {

// The sums that open an answer about queues. Each is absent unless all that it needs was read.
struct QueueGpus {
  std::optional<NodeGpuSum> nodes;
  std::optional<QuotaGpuSum> quota;
  Amount slices = 0;  // Among the nodes' GPUs.

  static QueueGpus Of(const Snapshot& snapshot);
  // "24 GPUs = 20 running + 4 free". None for a sum of nothing.
  std::vector<std::string> InWords() const;
  // The members "gpus" and "gpu_quota".
  void Write(JsonWriter& json) const;
};

}  // namespace runlens
