#include "background/gpu_sampler.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/notice.h"
#include "cluster/read_gpus.h"
#include "telemetry/gpu_store.h"

namespace runlens {
namespace {

constexpr int kSamplesForIdleness = 6;

std::vector<RunPtr> RunsThatHoldGpus(const Cluster& cluster) {
  std::vector<RunPtr> runs;
  cluster.TakeSnapshot().ForEachRun([&](const RunPtr& run) {
    if (run->gpus_held > 0) runs.push_back(run);
    return true;
  });
  return runs;
}

}  // namespace

GpuSampler::GpuSampler(Cluster& cluster, Listener on_run)
    : cluster_(&cluster), on_run_(std::move(on_run)), thread_([this](const std::stop_token& stop) { Sample(stop); }) {}

void GpuSampler::Sample(const std::stop_token& stop) {
  const bool keeps_window = cluster_->gpu_metrics()->SamplesWhenAsked();
  if (!keeps_window && !on_run_) return;
  const Duration wanted = cluster_->activity_limits().idle_after / kSamplesForIdleness;
  const Duration report_interval = std::clamp<Duration>(wanted, 5s, 5min);
  const Duration interval = keeps_window ? std::min<Duration>(report_interval, 30s) : report_interval;
  while (!cluster_->IsSynced()) {
    if (!SleepFor(50ms, stop)) return;
  }
  Time reported_at;
  bool was_failing = false;
  do {
    const std::vector<RunPtr> runs = RunsThatHoldGpus(*cluster_);
    const GpusOfRuns read = ReadGpus(*cluster_, runs, GpuDetail::kIdleness, stop);
    if (stop.stop_requested()) return;
    if (!std::exchange(was_failing, !read.errors.empty()) && was_failing) Warn(read.errors.front());
    if (!on_run_ || read.at - reported_at < report_interval) continue;
    reported_at = read.at;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (!read.devices[i].empty()) on_run_(*runs[i], read.devices[i], read.at);
    }
  } while (SleepFor(interval, stop));
}

}  // namespace runlens
