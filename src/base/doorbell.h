#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/time.h"

namespace runlens {

// Lets one thread tell another that there is news.
class Doorbell {
 public:
  void Ring() {
    const std::scoped_lock lock(mutex_);
    has_rung_ = true;
    rung_.notify_one();
  }

  // Returns at once if it has rung since the last call.
  void Await(Duration longest, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    rung_.wait_for(lock, stop, longest, [this] { return has_rung_; });
    has_rung_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any rung_;
  bool has_rung_ = false;
};

}  // namespace runlens
