#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "activity/gpus/series_math.h"
#include "base/doorbell.h"
#include "cluster/explain.h"
#include "history/identity/history_access.h"
#include "history/recording/outbox.h"

namespace runlens {

// Records each run for as long as it lives: one thread observes and another writes. On destruction it stores what is
// left, unless the store is down.
class HistoryRecorder {
 public:
  // `cluster` and `history` must outlive it.
  HistoryRecorder(Cluster& cluster, HistoryAccess& history, Duration retention);

  // Keeps the verdict and the log of a failure.
  void Note(const Explained& failure);
  // Keeps for how long the run's GPUs have been measured, and idle.
  void NoteGpuUse(const Run& run, GpuDevices devices, Time at);

 private:
  void Queue(RunRecord note);
  void Observe(const std::stop_token& stop);
  void Write(const std::stop_token& stop, Duration retention);

  Cluster* cluster_;
  HistoryAccess* history_;
  Outbox outbox_;
  Doorbell doorbell_;
  std::atomic<bool> must_start_over_ = false;
  std::mutex mutex_;
  std::vector<RunRecord> notes_;
  // In this order, so that the writer ends last.
  std::jthread writer_;
  std::jthread observer_;
};

}  // namespace runlens
