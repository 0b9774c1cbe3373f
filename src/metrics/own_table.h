#pragma once

#include <span>
#include <string_view>

#include "metrics/exposition.h"

namespace runlens {

// A metric that runlens works out itself. Alerts rest on these names: never rename.
struct OwnMetric {
  std::string_view name;
  MetricType type;
  std::string_view unit;
  std::string_view labels;  // Separated by spaces.
  std::string_view help;
};

// Those on /metrics, and those that go to DogStatsD alone.
std::span<const OwnMetric> OwnPrometheusMetrics();
std::span<const OwnMetric> OwnDatadogMetrics();

}  // namespace runlens
