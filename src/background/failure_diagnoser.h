#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "base/doorbell.h"
#include "cluster/cluster.h"
#include "cluster/explain.h"
#include "cluster/run_cursor.h"
#include "diagnose/diagnoser.h"

namespace runlens {

struct DiagnosedFailure {
  Explained explained;
  // The run was not failing before. False when a failure that was told of turns final or exits again.
  bool is_new = false;
  bool predates_start = false;  // It was already failing when this process first saw the cluster.
};

// Diagnoses each failure once, with its logs, before its pods can be deleted; and has rows show that cause.
class FailureDiagnoser {
 public:
  using Listener = std::function<void(const DiagnosedFailure&)>;

  // `listener` is called on its own thread, one failure at a time. `cluster` must outlive it.
  FailureDiagnoser(Cluster& cluster, Listener listener);

 private:
  struct Known {
    std::string run_id;
    FailureKey key;
    Time last_exit_at;
    Time recovered_at;  // Set while it is not failing.
  };
  struct Task {
    RunPtr run;
    FailureKey key;
    bool is_new = false;
    bool predates_start = false;
  };
  // A few tasks whose logs are being read.
  struct Reading {
    std::vector<Task> tasks;
    std::vector<Explained> results;
    std::atomic<bool> is_done = false;
    std::jthread thread;
  };

  void Work(const std::stop_token& stop);
  void Look();
  void Consider(const RunPtr& run, Diagnoser& diagnoser, Time now);
  void ForgetThoseGone(const Snapshot& snapshot);
  std::unique_ptr<Reading> StartReading(Doorbell& done, const std::stop_token& stop);
  void Tell(Reading& reading, const std::stop_token& stop);

  Cluster* cluster_;
  Listener listener_;
  std::map<RunKey, Known> known_;
  std::vector<Task> tasks_;
  RunCursor cursor_;
  bool is_first_look_ = true;
  Time next_sweep_at_;
  std::jthread worker_;
};

}  // namespace runlens
