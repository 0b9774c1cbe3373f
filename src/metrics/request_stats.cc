#include "metrics/request_stats.h"

#include <limits>

#include "metrics/prometheus_writer.h"

namespace runlens {

void RequestStats::Add(std::string_view route, int status, Duration took) {
  const double seconds = std::chrono::duration<double>(took).count();
  const std::scoped_lock lock(mutex_);
  OfRoute& stats = routes_[std::string(route)];
  ++stats.by_status[status];
  stats.seconds += seconds;
  for (std::size_t i = 0; i < kBounds.size(); ++i) stats.within.at(i) += seconds <= kBounds.at(i) ? 1 : 0;
}

void RequestStats::Write(PrometheusWriter& out) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [route, stats] : routes_) {
    double all = 0;
    for (const auto& [status, count] : stats.by_status) {
      out.Add("runlens_http_requests_total", {route, std::to_string(status)}, static_cast<double>(count));
      all += static_cast<double>(count);
    }
    std::vector<Point> points;
    for (std::size_t i = 0; i < kBounds.size(); ++i) {
      points.push_back({SeriesPart::kBucket, kBounds.at(i), static_cast<double>(stats.within.at(i))});
    }
    points.push_back({SeriesPart::kBucket, std::numeric_limits<double>::infinity(), all});
    points.push_back({SeriesPart::kSum, 0, stats.seconds});
    points.push_back({SeriesPart::kCount, 0, all});
    out.Add("runlens_http_request_duration_seconds", {route}, points);
  }
}

}  // namespace runlens
