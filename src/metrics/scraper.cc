#include "metrics/scraper.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"

namespace runlens {
namespace {

constexpr std::size_t kScrapesAtOnce = 8;

bool IsOfKueue(const Scrape& scrape) {
  const auto is_own = [](const MetricFamily& family) { return family.metric->is_kueues_own(); };
  return scrape.follower_samples > 0 || std::ranges::any_of(scrape.families, is_own);
}

}  // namespace

Result<Scraper> Scraper::Create(const std::vector<std::string_view>& addresses, EndpointOptions options,
                                Curation curation, Resolver resolve) {
  Scraper scraper;
  scraper.addresses_.assign(addresses.begin(), addresses.end());
  for (const std::string& address : scraper.addresses_) RETURN_IF_ERROR(MetricsEndpoint::Check(address, options));
  scraper.options_ = std::move(options);
  scraper.curation_ = std::move(curation);
  scraper.resolve_ = std::move(resolve);
  return scraper;
}

ScrapeRound Scraper::FindReplicas() {
  const auto name_of = [](const Replica& replica) { return replica.endpoint.name(); };
  std::vector<Replica> known = std::exchange(replicas_, {});
  for (Replica& replica : std::exchange(unread_, {})) {
    replica.has_failed_since = true;
    known.push_back(std::move(replica));
  }
  ScrapeRound unresolved;
  for (const std::string& address : addresses_) {
    const Result<std::vector<MetricsEndpoint>> endpoints = resolve_(address, options_);
    if (!endpoints) {
      unresolved.push_back({.endpoint = address, .scrape = Failure(endpoints.error())});
      for (const Replica& replica : known) {
        const bool is_kept = std::ranges::count(unread_, name_of(replica), name_of) > 0;
        if (replica.address == address && !is_kept) unread_.push_back(replica);
      }
      continue;
    }
    for (const MetricsEndpoint& endpoint : *endpoints) {
      if (std::ranges::count(replicas_, endpoint.name(), name_of) > 0) continue;
      const auto same = std::ranges::find(known, endpoint.name(), name_of);
      replicas_.push_back(same == known.end() ? Replica{.endpoint = endpoint, .address = address} : *same);
    }
  }
  return unresolved;
}

ScrapeRound Scraper::ScrapeAll(const std::stop_token& stop) {
  ScrapeRound round = FindReplicas();
  const std::size_t first = round.size();
  round.resize(first + replicas_.size());
  ForEachInParallel(replicas_.size(), kScrapesAtOnce, [&](std::size_t index) {
    Replica& replica = replicas_[index];
    ScrapeOutcome& outcome = round[first + index];
    const auto started_at = std::chrono::steady_clock::now();
    Result<Scrape> scrape = replica.endpoint.Read(curation_, stop);
    outcome.endpoint = replica.endpoint.name();
    outcome.took = std::chrono::steady_clock::now() - started_at;
    if (scrape) {
      outcome.scrape = replica.baselines.Advance(*std::move(scrape), replica.has_failed_since);
    } else {
      outcome.scrape = Failure(scrape.error());
    }
    replica.has_failed_since = !outcome.scrape;
  });
  return round;
}

std::vector<std::string> ProblemsOf(const ScrapeRound& round) {
  std::vector<std::string> problems;
  bool any_answered = false;
  for (const ScrapeOutcome& outcome : round) {
    if (!outcome.scrape) {
      problems.push_back(fmt::format("scrape {}: {}", outcome.endpoint, outcome.scrape.error().message));
      continue;
    }
    any_answered = true;
    if (!IsOfKueue(**outcome.scrape)) {
      problems.push_back(outcome.endpoint + " has none of Kueue's own metrics, or none with a \"# TYPE\" line");
    }
  }
  if (any_answered && !HasLeader(round)) {
    problems.emplace_back("only followers of Kueue answered: name every replica, or use dns+ with a headless Service");
  }
  return problems;
}

bool HasLeader(const ScrapeRound& round) {
  return std::ranges::any_of(round, [](const ScrapeOutcome& one) { return one.scrape && !(*one.scrape)->is_follower; });
}

}  // namespace runlens
