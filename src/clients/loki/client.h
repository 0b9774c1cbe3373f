#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "net/store_client.h"

namespace runlens {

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
  static Result<LokiClient> Create(StoreAddress address);

  // Without credentials.
  const std::string& url() const { return store_.url(); }

  // The first `limit` entries of all streams, in the direction asked for. A query or a limit that Loki refuses
  // is kInvalid, with its own words.
  Result<std::vector<LokiEntry>> Query(const LokiRange& range) const;

 private:
  explicit LokiClient(StoreClient store) : store_(std::move(store)) {}

  StoreClient store_;
};

}  // namespace runlens
