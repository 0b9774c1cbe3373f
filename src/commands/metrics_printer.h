#pragma once

#include <string_view>
#include <utility>

#include "cli/output.h"
#include "metrics/datadog_points.h"
#include "metrics/scraper.h"

namespace runlens {

// Prints scrapes under the names and with the tags that Datadog would get.
class MetricsPrinter {
 public:
  // If it `repeats`, each scrape is one line of JSON.
  MetricsPrinter(Output& out, std::string_view format, Tags extra_tags, bool repeats)
      : out_(&out), format_(format), extra_tags_(std::move(extra_tags)), repeats_(repeats) {}

  Result<void> Print(const ScrapeRound& round);

 private:
  void PrintTable(const ScrapeRound& round);
  void PrintCsv(const ScrapeRound& round);

  Output* out_;
  std::string_view format_;
  Tags extra_tags_;
  bool repeats_;
  bool is_first_ = true;
};

// Every name that runlens can publish, with its type, unit and tags.
Result<void> PrintMetricList(const Curation& curation, std::string_view format, Output& out);

}  // namespace runlens
