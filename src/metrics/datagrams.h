#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "metrics/datadog_points.h"
#include "metrics/scraper.h"

namespace runlens {

struct DatadogEvent {
  std::string title;
  std::string text;
  Time at;
  std::string aggregation_key;
  bool is_warning = false;
  Tags tags;
};

// DogStatsD messages, packed into payloads. No message is split: one that is too long has a payload to itself, and one
// that even the Agent's buffer would not hold is left out.
class Datagrams {
 public:
  explicit Datagrams(std::size_t payload_bytes) : payload_bytes_(payload_bytes) {}

  void AddGauge(std::string_view name, double value, const Tags& tags);
  void AddCount(std::string_view name, double increase, const Tags& tags);
  // Cuts the text to fit.
  void AddEvent(const DatadogEvent& event);
  void AddFamilies(const std::vector<MetricFamily>& families, const Tags& common);
  // The series and the health of each endpoint.
  void AddRound(const ScrapeRound& round, const Tags& extra);

  const std::vector<std::string>& payloads() const { return payloads_; }
  std::int64_t left_out() const { return left_out_; }

 private:
  void AddMetric(std::string_view name, const DatadogPoint& point, const Tags& tags);
  void AddHealth(const ScrapeOutcome& outcome, const Tags& tags);
  std::size_t RoomBeside(std::size_t bytes) const;
  void Pack(std::string_view message);

  std::size_t payload_bytes_;
  std::vector<std::string> payloads_;
  std::string message_;
  std::int64_t left_out_ = 0;
};

}  // namespace runlens
