#include "metrics/scraper.h"

#include <gtest/gtest.h>

namespace runlens {
namespace {

std::optional<double> Attempts(const ScrapeRound& round) {
  for (const MetricFamily& family : (*round.at(0).scrape)->families) {
    if (family.name == "kueue.admission.attempts") return family.series.at(0).points.at(0).increase;
  }
  return -1;
}

TEST(Scraper, KeepsItsBaselineWhileALookUpFails) {
  bool resolves = true;
  const auto resolve = [&](const std::string& address, const EndpointOptions& options) {
    if (resolves) return MetricsEndpoint::Resolve(address, options);
    return Result<std::vector<MetricsEndpoint>>(Fail(Code::kUnavailable, "no such host"));
  };
  Result<Scraper> scraper = Scraper::Create({"tests/data/research-cluster/kueue-metrics-1.txt"}, {}, {}, resolve);
  ASSERT_TRUE(scraper);
  EXPECT_EQ(Attempts(scraper->ScrapeAll({})), std::nullopt);
  resolves = false;
  EXPECT_FALSE(scraper->ScrapeAll({}).at(0).scrape);
  EXPECT_EQ(scraper->ScrapeAll({}).size(), 1U);
  resolves = true;
  EXPECT_EQ(Attempts(scraper->ScrapeAll({})), 0.0);
}

}  // namespace
}  // namespace runlens
