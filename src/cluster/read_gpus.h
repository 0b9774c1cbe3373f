#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "model/gpu_series.h"
#include "model/run.h"

namespace runlens {

class Cluster;

enum class GpuDetail : std::uint8_t {
  kIdleness,  // Only since when each device is idle.
  kRow,       // The present, and a coarse last hour.
  kWhole,     // The last two hours by the minute.
};

struct GpusOfRuns {
  std::vector<std::vector<GpuDevice>> devices;  // For each run, in the order of its pods.
  std::vector<std::string> errors;
  std::string no_source;
  Time at;
};

// Those of its pods that hold GPUs now, in a cluster whose exporters could tell of them.
std::vector<PodPtr> PodsWithGpus(const Run& run);

// The number of requests to a Prometheus does not grow with the runs. Blocks on the network: hold no snapshot.
GpusOfRuns ReadGpus(const Cluster& cluster, std::span<const RunPtr> runs, GpuDetail detail,
                    const std::stop_token& stop);
// In full detail. Its errors name the pods that have no series, if others do.
GpuReading ReadGpusOfRun(const Cluster& cluster, const RunPtr& run, const std::stop_token& stop);

}  // namespace runlens
