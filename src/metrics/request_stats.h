#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "base/time.h"

namespace runlens {

class PrometheusWriter;

// Counts and times a server's requests. Thread-safe.
class RequestStats {
 public:
  // `route` must be one of a fixed few, never a path as it was asked for.
  void Add(std::string_view route, int status, Duration took);
  void Write(PrometheusWriter& out) const;

 private:
  static constexpr std::array kBounds = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0};

  struct OfRoute {
    std::map<int, std::int64_t> by_status;
    std::array<std::int64_t, kBounds.size()> within{};
    double seconds = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, OfRoute> routes_;
};

}  // namespace runlens
