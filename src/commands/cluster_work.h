#pragma once

#include <memory>

#include "background/activity_checker.h"
#include "background/failure_diagnoser.h"
#include "background/gpu_sampler.h"
#include "background/server_metrics.h"
#include "history/recording/recorder.h"
#include "notify/notifier.h"
#include "operations/operation.h"

namespace runlens {

// What a server does unasked for one cluster. It ends when this is dropped, from the last member up.
struct ClusterWork {
  // `settings` are those of the whole server. `services` must outlive the result.
  static Result<std::unique_ptr<ClusterWork>> Start(const Arguments& settings, Services& services);

  Services* services = nullptr;
  std::unique_ptr<ServerMetrics> metrics;
  std::unique_ptr<HistoryRecorder> recorder;  // Null without a history.
  std::unique_ptr<Notifier> notifier;         // Null without --notify.
  std::unique_ptr<FailureDiagnoser> diagnoser;
  std::unique_ptr<ActivityChecker> checker;
  std::unique_ptr<GpuSampler> sampler;
};

}  // namespace runlens
