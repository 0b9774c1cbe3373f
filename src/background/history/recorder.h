#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "background/failure_diagnoser.h"
#include "background/history/outbox.h"
#include "base/doorbell.h"

namespace runlens {

// Records each run for as long as it lives: one thread observes and another writes. On destruction it stores what is
// left, unless the store is down.
class HistoryRecorder {
 public:
  // `services` must outlive it.
  HistoryRecorder(Services& services, Duration retention);

  // A listener for the FailureDiagnoser.
  void Note(const DiagnosedFailure& failure);

 private:
  void Observe(const std::stop_token& stop);
  void Write(const std::stop_token& stop, Duration retention);

  Services* services_;
  Outbox outbox_;
  Doorbell doorbell_;
  std::atomic<bool> must_start_over_ = false;
  std::mutex mutex_;
  std::vector<RunRecord> failures_;
  // In this order, so that the writer ends last.
  std::jthread writer_;
  std::jthread observer_;
};

}  // namespace runlens
