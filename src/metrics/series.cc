#include "metrics/series.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace runlens {
namespace {

std::optional<double> IncreaseOf(const Point& point, const Series* before, bool failed_in_between) {
  if (!std::isfinite(point.value)) return std::nullopt;
  const Point* earlier = nullptr;
  if (before != nullptr) {
    const auto found = std::ranges::find_if(before->points, [&](const Point& p) { return p.IsSameLineAs(point); });
    if (found != before->points.end()) earlier = &*found;
  }
  if (earlier == nullptr) return failed_in_between ? std::nullopt : std::optional(point.value);
  if (!std::isfinite(point.value - earlier->value)) return std::nullopt;
  if (point.value >= earlier->value) return point.value - earlier->value;
  return failed_in_between ? 0 : point.value;  // Kueue has restarted, and counts from zero.
}

}  // namespace

void SetIncreases(Scrape& scrape, const Scrape& before, bool failed_in_between) {
  for (MetricFamily& family : scrape.families) {
    if (family.type == MetricType::kGauge) continue;
    absl::flat_hash_map<Text, const Series*> earlier;
    for (const MetricFamily& old : before.families) {
      if (old.type != family.type || old.name != family.name) continue;
      for (const Series& series : old.series) earlier[series.labels.packed()] = &series;
    }
    for (Series& series : family.series) {
      const Series* same = earlier[series.labels.packed()];
      for (Point& point : series.points) {
        if (family.Accumulates(point)) point.increase = IncreaseOf(point, same, failed_in_between);
      }
    }
  }
}

void AppendDecimal(std::string& text, double value) {
  std::array<char, 400> digits;  // The longest double has 309 digits, and the smallest 324 decimals.
  const bool is_whole = std::abs(value) < 1e15 && value == std::trunc(value);
  const std::to_chars_result written =
      is_whole ? std::to_chars(digits.begin(), digits.end(), static_cast<std::int64_t>(value))
               : std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed);
  text.append(digits.data(), written.ptr - digits.data());
}

}  // namespace runlens
