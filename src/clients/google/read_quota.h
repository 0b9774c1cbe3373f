#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>

#include "base/time.h"

namespace runlens {

// Spaces calls so that no minute holds more than a given number. Thread-safe.
class ReadQuota {
 public:
  explicit ReadQuota(std::size_t calls_per_minute) : calls_per_minute_(calls_per_minute) {}

  // Books the first free moment and returns how far off it is. Books nothing if that is more than `patience`.
  std::optional<Duration> Book(Time now, Duration patience);

 private:
  std::size_t calls_per_minute_;
  std::mutex mutex_;
  std::deque<Time> booked_;  // The latest calls, in order.
};

}  // namespace runlens
