#include "commands/metrics_printer.h"

#include <functional>
#include <set>

#include "base/json/json_writer.h"
#include "base/text/strings.h"
#include "cli/replies.h"
#include "cli/table.h"

namespace runlens {
namespace {

using Write = std::function<void(std::string_view)>;

struct Printed {
  std::string name;
  const Series& series;
  const DatadogPoint& point;
  const Tags& tags;  // Those of the series.

  std::string AllTags() const {
    return point.bound_tag.empty() || tags.text().empty() ? tags.text() + point.bound_tag
                                                          : tags.text() + "," + point.bound_tag;
  }
};

struct Selection {
  bool buckets = true;
  bool endpoint = true;
};

void ForEachPoint(const ScrapeRound& round, const Tags& extra, Selection with,
                  const std::function<void(const Printed&)>& visit) {
  Tags tags;
  for (const ScrapeOutcome& outcome : round) {
    if (!outcome.scrape) continue;
    const Tags common = Tags().AddIfSet("endpoint", with.endpoint ? outcome.endpoint : "").Add(extra);
    for (const MetricFamily& family : (*outcome.scrape)->families) {
      for (const Series& series : family.series) {
        tags.clear();
        tags.Add(series.labels).Add(common);
        for (const Point& point : series.points) {
          const auto shown =
              with.buckets || point.part != SeriesPart::kBucket ? ToDatadog(family, point) : std::nullopt;
          if (shown) visit({family.name + std::string(shown->ending), series, *shown, tags});
        }
      }
    }
  }
}

// Empty for nothing.
std::string Decimal(std::optional<double> value) {
  std::string text;
  if (value) AppendDecimal(text, *value);
  return text;
}

std::string TotalOf(const DatadogPoint& point) { return point.is_count ? Decimal(point.total) : ""; }
std::string_view TypeOf(const DatadogPoint& point) { return point.is_count ? "count" : "gauge"; }

std::string JsonHead(const ScrapeRound& round) {
  JsonWriter json;
  json.BeginObject().Field("observed_at", FormatIso8601(SystemNow())).ArrayField("errors", ProblemsOf(round));
  json.Key("health").BeginArray();
  for (const ScrapeOutcome& outcome : round) {
    json.BeginObject().Field("name", kHealthCheck).Field("endpoint", outcome.endpoint);
    json.Field("status", outcome.scrape ? "ok" : "critical");
    json.FieldOrNull("message", outcome.scrape ? "" : outcome.scrape.error().message);
    if (outcome.scrape) {
      const Scrape& scrape = **outcome.scrape;
      json.Field("follower", scrape.is_follower).Field("samples", scrape.samples);
      json.Field("unknown_metrics", scrape.unknown_metrics).Field("unknown_samples", scrape.unknown_samples);
      json.Field("follower_samples", scrape.follower_samples);
    }
    json.EndObject();
  }
  return json.EndArray().Key("metrics").BeginArray().Take();
}

// Names and bounds need no escaping, and the tags of a series are escaped once for all its points.
void WriteJson(const ScrapeRound& round, const Tags& extra, std::string_view line_break, const Write& write) {
  write(JsonHead(round));
  const Series* last = nullptr;
  std::string tags;
  std::string row;
  ForEachPoint(round, extra, {}, [&](const Printed& one) {
    row.assign(last == nullptr ? "" : ",").append(line_break);
    if (std::exchange(last, &one.series) != &one.series) {
      JsonWriter json;
      for (const std::string_view tag : Split(one.tags.text(), ',')) json.Value(tag);
      tags = json.Take();
    }
    row.append(R"({"name":")").append(one.name).append(R"(","type":")").append(TypeOf(one.point));
    row.append(R"(","value":)").append(one.point.value ? Decimal(one.point.value) : "null");
    if (one.point.is_count) row.append(R"(,"total":)").append(TotalOf(one.point));
    if (one.series.timestamp) row.append(R"(,"timestamp":)").append(Decimal(one.series.timestamp));
    row.append(R"(,"tags":[)").append(tags);
    if (!one.point.bound_tag.empty()) row.append(",\"").append(one.point.bound_tag).append("\"");
    write(row.append("]}"));
  });
  write(fmt::format("{}]}}\n", line_break));
}

}  // namespace

Result<void> MetricsPrinter::Print(const ScrapeRound& round) {
  if (format_ == "json") {
    WriteJson(round, extra_tags_, repeats_ ? "" : "\n", [this](std::string_view text) { out_->Write(text); });
  } else if (format_ == "yaml") {
    std::string json;
    WriteJson(round, extra_tags_, "", [&](std::string_view text) { json += text; });
    if (!is_first_) out_->Write("---\n");
    RETURN_IF_ERROR(PrintDocument(*StreamOf(std::move(json)), "metrics", format_, *out_));
  } else if (format_ == "name") {
    std::set<std::string> names;
    ForEachPoint(round, {}, {}, [&](const Printed& one) { names.insert(one.name); });
    for (const std::string& name : names) out_->Write(name + "\n");
  } else if (format_ == "csv") {
    PrintCsv(round);
  } else {
    PrintTable(round);
  }
  is_first_ = false;
  return out_->Flush();
}

void MetricsPrinter::PrintCsv(const ScrapeRound& round) {
  if (is_first_) out_->Write(CsvLine({"observed_at", "name", "type", "value", "total", "tags"}));
  const std::string now = FormatIso8601(SystemNow());
  ForEachPoint(round, extra_tags_, {}, [&](const Printed& one) {
    out_->Write(fmt::format("{},{},{},{},{},{}", now, one.name, TypeOf(one.point), Decimal(one.point.value),
                            TotalOf(one.point), CsvLine({one.AllTags()})));
  });
}

void MetricsPrinter::PrintTable(const ScrapeRound& round) {
  const bool is_wide = format_ == "wide";
  Table table({"NAME", "VALUE", "TOTAL", "TAGS"});
  bool any = false;
  ForEachPoint(round, extra_tags_, {.buckets = is_wide, .endpoint = is_wide || round.size() > 1},
               [&](const Printed& one) {
                 any = true;
                 table.Add({one.name, Decimal(one.point.value), TotalOf(one.point), one.AllTags()});
               });
  if (!is_first_) out_->Write("\n");
  if (any) table.Print(*out_);
  Table health({"CHECK", "STATUS", "ENDPOINT"});
  for (const ScrapeOutcome& outcome : round) {
    health.Add(
        {kHealthCheck, outcome.scrape ? Cell("ok", Colour::kGreen) : Cell("critical", Colour::kRed), outcome.endpoint});
  }
  if (any) out_->Write("\n");
  health.Print(*out_);
}

}  // namespace runlens
