#include "telemetry/gpu_queries.h"

#include <algorithm>
#include <set>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "clients/prometheus/client.h"
#include "metrics/exposition.h"
#include "telemetry/gpu_metrics.h"

namespace runlens {
namespace {

constexpr std::size_t kMostPatternBytes = 2000;

// Matches all of `names`; and if they are many, all that starts as they do. Empty for anything.
std::string PatternOf(const std::set<std::string_view>& names) {
  std::string pattern;
  for (const std::string_view name : names) {
    pattern += (pattern.empty() ? "" : "|") + PromLiteralPattern(name);
    if (pattern.size() <= kMostPatternBytes) continue;
    const std::string_view first = *names.begin();
    const auto shared = static_cast<std::size_t>(std::ranges::mismatch(first, *names.rbegin()).in1 - first.begin());
    return shared == 0 ? "" : PromLiteralPattern(CutAtCharacter(first, shared)) + ".*";
  }
  return pattern;
}

std::string_view FunctionOf(GpuMeasure measure) {
  switch (measure) {
    case GpuMeasure::kUtilization:
    case GpuMeasure::kPower:
    case GpuMeasure::kClock:
    case GpuMeasure::kTemperature:
      return "avg_over_time";
    default:
      return "max_over_time";
  }
}

}  // namespace

Result<std::vector<std::string>> ParseSeriesSelector(std::string_view selector) {
  std::vector<std::string> matchers;
  for (const std::string_view part : Split(Trim(selector), ',')) {
    const std::string_view name = Trim(Before(part, "="));
    std::string_view value = Trim(After(part, "="));
    if (value.size() > 1 && value.starts_with('"') && value.ends_with('"')) value = value.substr(1, value.size() - 2);
    if (!IsLabelName(name) || value.empty() || value.starts_with('~'))
      return Fail(Code::kInvalid, "--prometheus-selector takes LABEL=VALUE, not \"{}\"", Printable(part));
    matchers.push_back(fmt::format("{}={}", name, PromString(value)));
  }
  return matchers;
}

std::vector<std::string> HolderMatchers(std::span<const PodPtr> pods) {
  std::set<std::string_view> namespaces;
  std::set<std::string_view> names;
  for (const PodPtr& pod : pods) {
    namespaces.insert(pod->ns);
    names.insert(pod->name);
  }
  // A name narrows the search well enough, and its label is renamed whether or not the namespace's is.
  const std::string name_pattern = PatternOf(names);
  const bool is_by_name = !name_pattern.empty() && (!name_pattern.ends_with(".*") || namespaces.size() > 1);
  const std::string pattern = is_by_name ? name_pattern : PatternOf(namespaces);
  if (pattern.empty()) return {""};
  std::vector<std::string> matchers;
  for (const HolderLabels& labels : kHolderLabels)
    matchers.push_back(fmt::format("{}=~{}", is_by_name ? labels.pod : labels.ns, PromString(pattern)));
  return matchers;
}

std::string GpuQuery(GpuMeasure measure, Duration step, std::span<const std::string> holders,
                     std::span<const std::string> selector) {
  const bool is_peak = measure == GpuMeasure::kPeak;
  std::vector<std::string> terms;
  for (const GpuMetric& metric : GpuMetrics()) {
    if (metric.measure != (is_peak ? GpuMeasure::kUtilization : measure)) continue;
    std::vector<std::string> ways;
    for (const std::string& holder : holders) {
      std::vector<std::string_view> matchers(selector.begin(), selector.end());
      matchers.insert(matchers.end(), {holder, MatcherOf(metric.only)});
      std::erase(matchers, "");
      ways.push_back(
          fmt::format("{}({}{{{}}}[{}s])", FunctionOf(measure), metric.name, Join(matchers, ","), step / 1s));
    }
    std::string term = "(" + Join(ways, " or ") + ")";
    if (metric.scale != 1) term += fmt::format(" * {}", metric.scale);
    // `or` keeps only the first of the series whose labels are alike, and the peak is that of all.
    terms.push_back(is_peak ? fmt::format(R"(label_replace({}, "counter", "{}", "", ""))", term, terms.size()) : term);
  }
  return fmt::format("max by ({}) ({})", DeviceLabelNames(), Join(terms, " or "));
}

}  // namespace runlens
