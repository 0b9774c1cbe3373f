#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "clients/google/credentials.h"
#include "clients/prometheus/matrix.h"
#include "net/store_client.h"

namespace runlens {

struct PrometheusRange {
  std::string query;  // PromQL.
  Time first;         // It is evaluated then, and at each step up to `last`.
  Time last;
  Duration step;
  std::stop_token stop;
};

// Range queries against Prometheus, or a store with its API: Thanos, Mimir, VictoriaMetrics, Google's. Thread-safe.
class PrometheusClient {
 public:
  // Contacts nothing yet. Google's own address gets Application Default Credentials unasked, if it has no other login.
  static Result<PrometheusClient> Create(StoreAddress address, bool logs_in_to_google);

  // Without credentials.
  const std::string& url() const { return store_.url(); }
  // As ParseMatrix.
  Result<std::vector<std::string>> Query(const PrometheusRange& range, const MatrixVisitor& visit) const;

 private:
  explicit PrometheusClient(StoreClient store) : store_(std::move(store)) {}

  Result<Fields> Headers(const std::stop_token& stop) const;

  StoreClient store_;
  std::unique_ptr<GoogleCredentials> google_;  // Null for any other store.
};

// `text` as a string of PromQL, with its quotes.
std::string PromString(std::string_view text);
// A regular expression that matches `text` alone.
std::string PromLiteralPattern(std::string_view text);

}  // namespace runlens
