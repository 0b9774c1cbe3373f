#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "clients/loki/client.h"

namespace runlens {

// Loki's default for one query.
inline constexpr std::size_t kLokiMaxEntries = 5'000;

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

  // As much of `range` as one query may cover.
  Result<LokiFound> Search(LokiRange range) const;
  Result<bool> HasLines(LokiRange range) const;
  // Like Search, but it never ends among lines of one timestamp, since Loki could not go on from there.
  Result<WholeTies> SearchWholeTies(const LokiRange& range, std::string_view pod_label) const;
  // All lines at `moment`. More than a query can return are fetched pod by pod, and each pod from both ends.
  Result<WholeTies> SearchMoment(LokiRange range, Time moment, std::string_view pod_label) const;

 private:
  Result<void> AddMomentOfPod(LokiRange range, std::string_view pod_label, std::string_view pod, WholeTies& tie) const;

  LokiClient client_;
  mutable std::atomic<std::size_t> max_entries_ = kLokiMaxEntries;
  mutable std::atomic<Duration> max_range_{720h};
};

// Tells apart entries of one timestamp, as Loki itself does: by stream and text.
std::uint64_t SerialOf(const LokiEntry& entry);

}  // namespace runlens
