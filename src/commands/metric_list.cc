#include "base/json/json_writer.h"
#include "base/text/strings.h"
#include "cli/replies.h"
#include "cli/table.h"
#include "commands/metrics_printer.h"
#include "metrics/own_table.h"
#include "metrics/prometheus_writer.h"

namespace runlens {
namespace {

struct Entry {
  std::string datadog;  // Less the endings of its type. Either name can be empty.
  std::string prometheus;
  std::string_view source;
  MetricType type;
  std::string_view unit;
  std::vector<std::string_view> tags;
  std::string_view help;
};

// With the unit of each.
constexpr std::pair<std::string_view, std::string_view> kResourceEndings[] = {
    {".gpu", "gpu"}, {".cpu", "core"}, {".memory", "byte"}, {".other", ""}};

void AddCurated(const CuratedMetric& metric, const Curation& curation, std::vector<Entry>& entries) {
  const auto add = [&](std::string_view ending, std::string_view unit) {
    const std::string name = fmt::format("kueue.{}{}", metric.name, ending);
    std::vector<std::string_view> tags = Split(metric.labels, ' ');
    if (ending == ".other") tags.emplace_back("resource");
    if (metric.is_kueues_own() && metric.name != "build_info") tags.emplace_back("replica_role");
    for (std::string_view& tag : tags) tag = curation.TagOf(metric, tag);
    entries.push_back({name + (metric.type == MetricType::kCounter ? ".count" : ""), PrometheusName(name, metric.type),
                       metric.source, metric.type, unit, tags, metric.help});
  };
  if (metric.rule != CuratedMetric::Rule::kByResource) {
    add("", metric.unit);
    return;
  }
  for (const auto& [ending, unit] : kResourceEndings) add(ending, unit);
}

std::vector<Entry> AllEntries(const Curation& curation) {
  std::vector<Entry> entries;
  for (const CuratedMetric& metric : CuratedMetrics()) AddCurated(metric, curation, entries);
  for (const OwnMetric& own : OwnDatadogMetrics()) {
    entries.push_back({std::string(own.name), "", "", own.type, own.unit, Split(own.labels, ' '), own.help});
  }
  for (const OwnMetric& own : OwnPrometheusMetrics()) {
    entries.push_back({"", std::string(own.name), "", own.type, own.unit, Split(own.labels, ' '), own.help});
  }
  return entries;
}

std::string AsJson(const std::vector<Entry>& entries) {
  JsonWriter json;
  json.BeginObject().Key("metrics").BeginArray();
  for (const Entry& entry : entries) {
    json.BeginObject().FieldOrNull("datadog", entry.datadog).FieldOrNull("prometheus", entry.prometheus);
    json.FieldOrNull("source", entry.source).Field("type", MetricTypeName(entry.type)).FieldOrNull("unit", entry.unit);
    json.ArrayField("tags", entry.tags).Field("help", entry.help).EndObject();
  }
  return json.EndArray().EndObject().Take();
}

}  // namespace

Result<void> PrintMetricList(const Curation& curation, std::string_view format, Output& out) {
  const std::vector<Entry> entries = AllEntries(curation);
  if (IsDocumentFormat(format)) {
    RETURN_IF_ERROR(PrintDocument(*StreamOf(AsJson(entries)), "metrics", format, out));
    return {};
  }
  Table table({"NAME", "TYPE", "UNIT", "TAGS"});
  if (format == "csv") out.Write(CsvLine({"name", "type", "unit", "tags"}));
  for (const Entry& entry : entries) {
    const std::vector<std::string> fields = {entry.datadog.empty() ? entry.prometheus : entry.datadog,
                                             std::string(MetricTypeName(entry.type)), std::string(entry.unit),
                                             Join(entry.tags, ",")};
    if (format == "name") out.Write(fields.front() + "\n");
    if (format == "csv") out.Write(CsvLine(fields));
    table.Add({fields.begin(), fields.end()});
  }
  if (format == "table" || format == "wide") table.Print(out);
  return {};
}

}  // namespace runlens
