#include "metrics/prometheus_writer.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "base/text/strings.h"
#include "base/text/utf8.h"
#include "metrics/own_table.h"

namespace runlens {
namespace {

void AppendLabel(std::string& labels, std::string_view name, std::string_view value) {
  labels.append(labels.empty() ? "" : ",").append(name).append("=\"");
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') labels += '\\';
    labels += c == '\n' ? 'n' : c;
  }
  labels += '"';
}

void AppendNumber(std::string& text, double value) {
  if (std::isfinite(value)) {
    AppendDecimal(text, value);
  } else if (std::isnan(value)) {
    text += "NaN";
  } else {
    text += value > 0 ? "+Inf" : "-Inf";
  }
}

void AppendLine(std::string& text, std::string_view name, std::string_view labels, const Point& point) {
  constexpr std::string_view kPartSuffixes[] = {"", "_bucket", "", "_sum", "_count"};  // By SeriesPart.
  const bool has_bound = point.part == SeriesPart::kBucket || point.part == SeriesPart::kQuantile;
  text.append(name).append(kPartSuffixes[static_cast<std::size_t>(point.part)]);
  if (has_bound) {
    text.append(1, '{').append(labels).append(labels.empty() ? "" : ",");
    text += point.part == SeriesPart::kBucket ? "le=\"" : "quantile=\"";
    AppendNumber(text, point.bound);
    text += "\"}";
  } else if (!labels.empty()) {
    text.append(1, '{').append(labels).append(1, '}');
  }
  text += ' ';
  AppendNumber(text, point.value);
  text += '\n';
}

}  // namespace

std::string PrometheusName(std::string_view curated_name, MetricType type) {
  std::string name(curated_name);
  std::ranges::replace(name, '.', '_');
  return type == MetricType::kCounter ? name + "_total" : name;
}

std::string* PrometheusWriter::BlockOf(const std::string& name, MetricType type, std::string_view help) {
  const auto [block, is_new] = blocks_.try_emplace(name, Block{type});
  if (is_new) block->second.text = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, MetricTypeName(type));
  return block->second.type == type ? &block->second.text : nullptr;
}

void PrometheusWriter::SetCluster(std::string_view name) {
  cluster_label_.clear();
  AppendLabel(cluster_label_, "cluster", ValidUtf8(name));
}

void PrometheusWriter::Add(std::string_view name, Values labels, const std::vector<Point>& points) {
  const auto metric = std::ranges::find(OwnPrometheusMetrics(), name, &OwnMetric::name);
  assert(metric != OwnPrometheusMetrics().end() && Split(metric->labels, ' ').size() == labels.size());
  std::string written = cluster_label_;
  std::string_view names = metric->labels;
  for (const std::string_view value : labels) {
    AppendLabel(written, Before(names, " "), ValidUtf8(value));
    names = After(names, " ");
  }
  std::string* block = BlockOf(std::string(name), metric->type, metric->help);
  for (const Point& point : points) AppendLine(*block, name, written, point);
}

void PrometheusWriter::AddFamilies(const std::vector<MetricFamily>& families, std::string_view endpoint) {
  std::string common = cluster_label_;
  if (!endpoint.empty()) AppendLabel(common, "endpoint", ValidUtf8(endpoint));
  std::string labels;
  for (const MetricFamily& family : families) {
    const std::string name = PrometheusName(family.name, family.type);
    for (std::string* block = nullptr; const Series& series : family.series) {
      if (family.type == MetricType::kGauge && !std::isfinite(series.points.front().value)) continue;
      if (block == nullptr) block = BlockOf(name, family.type, family.metric->help);
      if (block == nullptr) break;
      labels = common;
      series.labels.ForEach([&](std::string_view label, std::string_view value) { AppendLabel(labels, label, value); });
      for (const Point& point : series.points) AppendLine(*block, name, labels, point);
    }
  }
}

std::string PrometheusWriter::Finish() const {
  std::size_t size = 0;
  for (const auto& [name, block] : blocks_) size += block.text.size();
  std::string text;
  text.reserve(size);
  for (const auto& [name, block] : blocks_) text += block.text;
  return text;
}

}  // namespace runlens
