#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/text.h"
#include "metrics/curated_table.h"

// Curated series, as all outputs take them.
namespace runlens {

// The labels of a series in one shared string, which also identifies it. Names and values are valid UTF-8.
class PackedLabels {
 public:
  PackedLabels() = default;
  explicit PackedLabels(std::string_view packed) : packed_(packed) {}
  static void Pack(std::string& packed, std::string_view name, std::string_view value) {
    packed.append(name).append(1, kSeparator).append(value).append(1, kSeparator);
  }

  const Text& packed() const { return packed_; }
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (std::string_view rest = packed_; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(kSeparator));
      rest.remove_prefix(name.size() + 1);
      const std::string_view value = rest.substr(0, rest.find(kSeparator));
      rest.remove_prefix(value.size() + 1);
      visit(name, value);
    }
  }

 private:
  static constexpr char kSeparator = '\xff';  // No UTF-8 has it.

  Text packed_;
};

struct Point {
  SeriesPart part = SeriesPart::kValue;
  double bound = 0;
  double value = 0;                // As scraped: for a counter, its total.
  std::optional<double> increase;  // For what accumulates, once there is an earlier scrape to compare with.

  bool IsSameLineAs(const Point& other) const { return part == other.part && bound == other.bound; }
};

struct Series {
  PackedLabels labels;
  std::vector<Point> points;        // One, or the lines of a histogram or a summary.
  std::optional<double> timestamp;  // Unix seconds, if the exporter gave one.
};

struct MetricFamily {
  const CuratedMetric* metric = nullptr;
  MetricType type = MetricType::kGauge;
  std::string name;  // "kueue.cluster_queue.nominal_quota.gpu": whole, but for the ending of its type.
  std::vector<Series> series;

  bool Accumulates(const Point& point) const {
    return type != MetricType::kGauge && point.part != SeriesPart::kQuantile;
  }
};

// All that one replica gave.
struct Scrape {
  std::vector<MetricFamily> families;
  std::int64_t samples = 0;
  std::int64_t unknown_metrics = 0;  // Families that are not in the table.
  std::int64_t unknown_samples = 0;
  std::int64_t follower_samples = 0;  // Dropped.
  bool is_follower = false;           // Only if it has no other role: a new leader keeps its old series.
  double process_start = 0;           // Tells the replicas behind one address apart. 0 if it is not given.
};

// Sets the increases of `scrape` from the last good one of the same endpoint. If a scrape has failed in between,
// what is new or has fallen may have counted for long, and is not taken for an increase.
void SetIncreases(Scrape& scrape, const Scrape& before, bool failed_in_between);

// The shortest decimal that reads back as `value`, never with an exponent.
void AppendDecimal(std::string& text, double value);

}  // namespace runlens
