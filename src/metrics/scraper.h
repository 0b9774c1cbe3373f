#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "metrics/baselines.h"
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
  using Resolver = std::function<decltype(MetricsEndpoint::Resolve)>;

  static Result<Scraper> Create(const std::vector<std::string_view>& addresses, EndpointOptions options,
                                Curation curation, Resolver resolve = MetricsEndpoint::Resolve);

  bool empty() const { return addresses_.empty(); }
  const Curation& curation() const { return curation_; }
  Duration timeout() const { return options_.timeout; }
  ScrapeRound ScrapeAll(const std::stop_token& stop);

 private:
  struct Replica {
    MetricsEndpoint endpoint;
    std::string address;  // That it was resolved from.
    Baselines baselines;
    bool has_failed_since = false;
  };

  Scraper() = default;
  // Returns an outcome for each address that could not be resolved.
  ScrapeRound FindReplicas();

  std::vector<std::string> addresses_;
  EndpointOptions options_;
  Curation curation_;
  Resolver resolve_;
  std::vector<Replica> replicas_;
  std::vector<Replica> unread_;  // Kept while their address does not resolve, so that no increase is lost.
};

// A line for each failure of `round`, and for good scrapes that still lack what they were made for.
std::vector<std::string> ProblemsOf(const ScrapeRound& round);
// Whether a replica that is no follower answered.
bool HasLeader(const ScrapeRound& round);

}  // namespace runlens
