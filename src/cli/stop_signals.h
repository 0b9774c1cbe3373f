#pragma once

#include <stop_token>
#include <thread>

namespace runlens {

// While it lives, the first SIGINT or SIGTERM requests `stop`, and a second one ends the process.
// There can be only one at a time.
class StopSignals {
 public:
  explicit StopSignals(std::stop_source stop);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

 private:
  std::jthread waiter_;
};

}  // namespace runlens
