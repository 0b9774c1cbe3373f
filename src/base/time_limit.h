#pragma once

#include <functional>
#include <stop_token>
#include <thread>

#include "base/time.h"

namespace runlens {

// A stop token that fires when `outer` does, or when the time is up.
class TimeLimit {
 public:
  explicit TimeLimit(const std::stop_token& outer) : relay_(outer, [this] { source_.request_stop(); }) {}

  void EndAfter(Duration patience) {
    timer_ = std::jthread([this, patience](const std::stop_token& dropped) {
      if (SleepFor(patience, dropped)) source_.request_stop();
    });
  }

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> relay_;
  std::jthread timer_;
};

}  // namespace runlens
