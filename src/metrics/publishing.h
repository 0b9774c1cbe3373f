#pragma once

#include <algorithm>
#include <optional>

#include "metrics/dogstatsd.h"
#include "metrics/scraper.h"

namespace runlens {

// What is scraped, how often, and where it is sent.
struct Publishing {
  Scraper scraper;
  std::optional<Dogstatsd> dogstatsd;
  Tags extra_tags;
  Duration interval = kDefaultScrapeInterval;

  // How long a batch may take to send, leaving time for the next scrape.
  Duration spread() const { return std::max<Duration>(interval / 3, 1s); }
};

}  // namespace runlens
