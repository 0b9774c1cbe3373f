#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "clients/loki/client.h"

namespace runlens {

// Loki's defaults for one query.
inline constexpr std::size_t kLokiMaxEntries = 5'000;
inline constexpr Duration kLokiMaxRange = 720h;

struct LokiFound {
  std::vector<LokiEntry> entries;
  bool is_cut = false;  // By the limit.
  Time far_end;         // Of the range that was searched.
};

// Entries that leave out no other of the same timestamp, unless `problems` says so.
struct WholeTies {
  std::vector<LokiEntry> entries;
  Time next;  // Where to go on.
  std::vector<std::string> problems;
};

// Queries within the limits of one Loki, which it learns from refusals. Thread-safe.
class LokiSearch {
 public:
  explicit LokiSearch(LokiClient client) : client_(std::move(client)) {}

  const std::string& url() const { return client_.url(); }

  // What Loki has said of the length of a query. Until then, more than any query has.
  std::size_t max_query_bytes() const { return max_query_bytes_; }

  // As much of `range` as one query may cover.
  Result<LokiFound> Search(LokiRange range) const;
  // The newest entries of `range`, in as many queries as it takes to find some.
  Result<std::vector<LokiEntry>> FindAny(LokiRange range) const;
  // Like Search, but it never ends among lines of one timestamp, since Loki could not go on from there.
  Result<WholeTies> SearchWholeTies(const LokiRange& range, std::string_view pod_label) const;
  // All lines at `moment`. More than a query can return are fetched pod by pod, and each pod from both ends.
  Result<WholeTies> SearchMoment(LokiRange range, Time moment, std::string_view pod_label) const;

 private:
  Result<LokiFound> SearchUpToLimit(LokiRange range) const;
  bool Shrink(std::string_view said, LokiRange& range) const;
  void Recover(const LokiRange& range, const LokiFound& found) const;
  Result<void> AddMomentOfPod(LokiRange range, std::string_view pod_label, std::string_view pod, WholeTies& tie) const;

  LokiClient client_;
  mutable std::atomic<std::size_t> max_entries_ = kLokiMaxEntries;
  mutable std::atomic<Duration> max_range_{kLokiMaxRange};
  mutable std::atomic<std::size_t> max_query_bytes_ = std::size_t{128} << 10U;
  // What fits Loki's limits on bytes depends on the lines, so these two grow again where there is room.
  mutable std::atomic<std::size_t> fitting_entries_ = kLokiMaxEntries;
  mutable std::atomic<Duration> fitting_range_{kLokiMaxRange};
  mutable std::atomic<std::size_t> max_reply_bytes_ = std::size_t{4} << 20U;
};

// Tells apart entries of one timestamp, as Loki itself does: by stream and text.
std::uint64_t SerialOf(const LokiEntry& entry);

}  // namespace runlens
