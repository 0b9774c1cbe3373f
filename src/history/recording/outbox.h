#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "history/store/writing.h"

namespace runlens {

// What has been seen and is not stored yet. A run that changes again while it waits takes no more room. Thread-safe.
class Outbox {
 public:
  struct Delivery {
    std::vector<RunRecord> records;
    // These two come only with the last of the records, as they say that all changes up to then are stored.
    std::optional<RunListing> listing;
    std::vector<WatchPeriod> watches;
    bool has_more = false;
  };

  void Add(RunRecord record);
  // All that happened during `watches` has been added.
  void ConfirmWatches(const std::vector<WatchPeriod>& watches, std::optional<RunListing> listing);
  void ForgetWatches();
  std::size_t size() const;
  bool has_news() const;  // More than that watches go on.
  Delivery Take(std::size_t most);

 private:
  mutable std::mutex mutex_;
  std::deque<RunRecord> records_;
  // By id and UID: those of `records_` into which more can be merged.
  std::map<std::pair<std::string, std::string>, RunRecord*> open_;
  std::optional<RunListing> listing_;
  std::vector<WatchPeriod> watches_;
};

}  // namespace runlens
