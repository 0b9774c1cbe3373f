#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>
#include "admission/simulator.h"
#include "forecast/run_times.h"
#include "model/workload.h"

namespace runlens {

// What is known of when a Workload will end.
struct Timing {
  RunTraits traits;
  Time admitted_at;               // Set while it is admitted.
  Time due_at;                    // Set while it is admitted, if a time limit will end it.
  Time expected_end;              // Set while it is admitted, if its progress tells.
  std::optional<Duration> limit;  // The longest that it can last from its next admission.
  bool is_service = false;        // It has no end of its own, so the history of runs says nothing of it.
  // Its queue admits strictly in order, with no choice of flavor and no preemption. An earlier end can then only make
  // each start earlier.
  bool keeps_order = false;
  bool may_preempt = false;
};

// The timings of a simulator's Workloads, and the history by which their ends are told.
class Timings {
 public:
  using Source = std::function<Timing(const Workload&)>;

  // `ended` are past runs of its queues.
  Timings(const Simulator& simulator, const Source& source, std::vector<TimedRun> ended);

  // How many ends and arrivals one future can afford, by what each costs the simulator.
  std::size_t most_events() const { return most_events_; }
  // With the runs that go on or wait.
  const RunTimes& history() const { return history_; }
  // Empty for one that was kept out of its queue at first.
  const Timing& Of(const Workload& workload) { return entries_[&workload].timing; }
  // For a Workload that is submitted later.
  void Set(const Workload& workload, Timing timing) { entries_[&workload] = {std::move(timing)}; }

  // `admitted_at` is when a simulation admitted it, and is not set for the admission that it has now.
  // When its limit ends it, or else kNoTime.
  Time DueAt(const Workload& workload, Time admitted_at);
  // From that admission, or from now.
  const TimeLeft& TimeLeftOf(const Workload& workload, Time admitted_at);

 private:
  struct Entry {
    Timing timing;
    std::optional<TimeLeft> from_now;
    std::optional<TimeLeft> from_admission;
  };

  std::vector<TimedRun> WithPresent(const Simulator& simulator, const Source& source, std::vector<TimedRun> runs);

  Time now_;
  std::unordered_map<const Workload*, Entry> entries_;
  RunTimes history_;
  std::size_t most_events_ = 0;
};

inline constexpr Time kNoTime = Time::max();

}  // namespace runlens
