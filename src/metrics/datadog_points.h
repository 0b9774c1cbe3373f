#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/series.h"

// Curated series in Datadog's terms, the same whether they are printed or sent.
namespace runlens {

inline constexpr std::string_view kHealthCheck = "kueue.openmetrics.health";

// Tags separated by commas. Whatever a value holds, it stays within its own tag.
class Tags {
 public:
  // The user's own: "env:prod", or a bare word. Refuses what Add would have to change.
  static Result<Tags> Parse(const std::vector<std::string_view>& tags);

  // Replaces commas, bars and control characters with "_", and cuts the tag at Datadog's limit.
  Tags& Add(std::string_view name, std::string_view value);
  Tags& AddIfSet(std::string_view name, std::string_view value) { return value.empty() ? *this : Add(name, value); }
  Tags& Add(const PackedLabels& labels);
  Tags& Add(const Tags& more);
  void clear() { text_.clear(); }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

struct DatadogPoint {
  std::string_view ending;  // Of the name: ".count", ".bucket"; empty for a gauge.
  bool is_count = false;
  std::optional<double> value;  // A count's increase, which a first scrape does not have.
  double total = 0;             // What Kueue has counted since it started.
  std::string bound_tag;        // "upper_bound:2.5", "quantile:0.5", or empty.
};

// Nothing for what Datadog does not take: NaN, an infinity (a limit that is not set), the last bucket.
std::optional<DatadogPoint> ToDatadog(const MetricFamily& family, const Point& point);

}  // namespace runlens
