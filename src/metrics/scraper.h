#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "metrics/endpoint.h"

namespace runlens {

inline constexpr Duration kDefaultScrapeInterval = 15s;

// What came of scraping one endpoint: all of its series, or none and the cause.
struct ScrapeOutcome {
  std::string endpoint;
  Result<std::shared_ptr<const Scrape>> scrape;
  Duration took{};
};

using ScrapeRound = std::vector<ScrapeOutcome>;

// Scrapes Kueue's replicas side by side, and remembers what it needs for the next increases. Not thread-safe.
class Scraper {
 public:
  static Result<Scraper> Create(const std::vector<std::string_view>& addresses, EndpointOptions options,
                                Curation curation);

  bool empty() const { return addresses_.empty(); }
  const Curation& curation() const { return curation_; }
  Duration timeout() const { return options_.timeout; }
  ScrapeRound ScrapeAll(const std::stop_token& stop);

 private:
  struct Replica {
    MetricsEndpoint endpoint;
    std::shared_ptr<const Scrape> last_good;
    bool has_failed_since = false;
  };

  Scraper() = default;
  // Returns an outcome for each address that could not be resolved.
  ScrapeRound FindReplicas();

  std::vector<std::string> addresses_;
  EndpointOptions options_;
  Curation curation_;
  std::vector<Replica> replicas_;
};

// A line for each failure of `round`, and for good scrapes that still lack what they were made for.
std::vector<std::string> ProblemsOf(const ScrapeRound& round);
// Whether a replica that is no follower answered.
bool HasLeader(const ScrapeRound& round);

}  // namespace runlens
