#pragma once

#include <functional>
#include <thread>

#include "activity/gpus/series_math.h"
#include "cluster/cluster.h"

namespace runlens {

// Reads the GPU series of all runs at intervals. Exporters know only the present, so that is what gives a server its
// window; and history learns from it which GPUs were idle.
class GpuSampler {
 public:
  using Listener = std::function<void(const Run& run, GpuDevices devices, Time at)>;

  // `cluster` must outlive it. `on_run` can be empty. It is called every few minutes for each run that has series.
  GpuSampler(Cluster& cluster, Listener on_run);

 private:
  void Sample(const std::stop_token& stop);

  Cluster* cluster_;
  Listener on_run_;
  std::jthread thread_;
};

}  // namespace runlens
