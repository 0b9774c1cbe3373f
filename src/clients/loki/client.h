#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "net/http_client.h"

namespace runlens {

struct LokiOptions {
  std::string url;  // Can hold "user:password@".
  std::string tenant;
  std::string user;
  std::string password_file;  // Like `token_file`, read for each request, so that it can rotate.
  std::string token_file;
  std::string ca_file;
};

struct LokiRange {
  std::string query;  // LogQL.
  Time since;         // Both inclusive.
  Time until;
  bool newest_first = true;
  std::size_t limit = 1;
  std::stop_token stop;
};

struct LokiEntry {
  Time time;
  std::string line;
  std::shared_ptr<const Fields> labels;  // Of its stream.
  Fields metadata;

  // A label or a piece of structured metadata. Empty if there is neither.
  std::string_view Find(std::string_view name) const;
};

// Range queries against one Loki. Thread-safe.
class LokiClient {
 public:
  // Contacts nothing yet.
  static Result<LokiClient> Create(LokiOptions options);

  // Without credentials.
  const std::string& url() const { return options_.url; }

  // The first `limit` entries of all streams, in the direction asked for. A query or a limit that Loki refuses
  // is kInvalid, with its own words.
  Result<std::vector<LokiEntry>> Query(const LokiRange& range) const;

 private:
  LokiClient(LokiOptions options, std::string password, HttpClient http)
      : options_(std::move(options)), password_(std::move(password)), http_(std::move(http)) {}

  Result<Fields> Headers() const;

  LokiOptions options_;
  std::string password_;  // From the URL.
  HttpClient http_;
};

}  // namespace runlens
