#pragma once

#include <cstddef>

#include "base/result.h"

namespace runlens {

// Far above the largest cluster. They end input that would never end.
struct InputLimits {
  std::size_t bytes = std::size_t{16} << 30U;
  std::size_t bytes_between_objects = std::size_t{64} << 20U;
  std::size_t objects = 2'000'000;  // Lists, odd items and the logs of a dump count too.
};

// Holds all the text that objects are read from to its limits.
class InputMeter {
 public:
  explicit InputMeter(const InputLimits& limits = {}) : limits_(limits) {}

  void StartText() { bytes_at_last_object_ = bytes_; }
  Result<void> AddBytes(std::size_t bytes);
  Result<void> AddObject();

 private:
  InputLimits limits_;
  std::size_t bytes_ = 0;
  std::size_t bytes_at_last_object_ = 0;
  std::size_t objects_ = 0;
};

}  // namespace runlens
