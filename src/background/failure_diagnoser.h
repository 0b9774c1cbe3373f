#pragma once

#include <functional>
#include <map>
#include <thread>
#include <vector>

#include "operations/explain.h"
#include "operations/services.h"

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

  // `listeners` are called on its own thread, one failure at a time. `services` must outlive it.
  FailureDiagnoser(Services& services, std::vector<Listener> listeners);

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

  void Work(const std::stop_token& stop);
  void Look();
  void Consider(const RunPtr& run, Diagnoser& diagnoser, Time now);
  void ForgetThoseGone(const Snapshot& snapshot);
  void DiagnoseSome(const std::stop_token& stop);

  Services* services_;
  std::vector<Listener> listeners_;
  std::map<RunKey, Known> known_;
  std::vector<Task> tasks_;
  std::uint64_t version_ = 0;
  Time next_sweep_at_;
  std::jthread worker_;
};

}  // namespace runlens
