#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <vector>
#include "admission/simulator.h"
#include "forecast/future.h"

namespace runlens {

// Runs that are yet to be submitted, which can pass those that wait or borrow what they wait for. A future gets them by
// repeating the recent past from some moment on. History keeps no pod specs, so each is a copy of a Workload of the
// same queue and size that exists now.
class Arrivals {
 public:
  Arrivals(const Simulator& simulator, Timings& timings);

  // For Future::next_arrival. `phase`, from 0 to 1, says where in the past it begins. Must not outlive this.
  std::function<Future::Arrival()> From(double phase);

 private:
  struct Submission {
    Duration at;  // Since the past began.
    const Workload* model;
    const RunTraits* traits;
    std::vector<const Workload*> copies;  // One for each time round.
  };

  const Workload* CopyOf(Submission& submission, std::size_t round);

  Timings* timings_;
  Time now_;
  Duration span_{};
  std::vector<Submission> past_;
  std::deque<Workload> copies_;
};

}  // namespace runlens
