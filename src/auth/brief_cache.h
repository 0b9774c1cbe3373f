#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/time.h"

namespace runlens {

// Remembers at most `capacity` values, each for `lifetime` from when it was asked for. Thread-safe.
template <typename Value>
class BriefCache {
 public:
  BriefCache(Clock clock, Duration lifetime, std::size_t capacity)
      : clock_(std::move(clock)), lifetime_(lifetime), capacity_(capacity) {}

  // The value of `key`, from `fetch` unless a fresh one is known. Errors are not remembered.
  template <typename Fetch>
  Result<Value> Get(const std::string& key, const Fetch& fetch) {
    const Time now = clock_();
    if (std::optional<Value> known = Find(key, now)) return *std::move(known);
    Result<Value> value = fetch();
    if (value) Store(key, {.asked = now, .value = *value});
    return value;
  }

 private:
  struct Entry {
    Time asked;
    Value value;
  };

  std::optional<Value> Find(const std::string& key, Time now) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    // A clock that was set back must not lengthen a life.
    if (found == entries_.end() || now < found->second.asked || now >= found->second.asked + lifetime_) return {};
    return found->second.value;
  }

  void Store(const std::string& key, Entry entry) {
    const std::scoped_lock lock(mutex_);
    if (entries_.insert_or_assign(key, std::move(entry)).second) oldest_first_.push_back(key);
    if (oldest_first_.size() <= capacity_) return;
    entries_.erase(oldest_first_.front());
    oldest_first_.pop_front();
  }

  Clock clock_;
  Duration lifetime_;
  std::size_t capacity_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::deque<std::string> oldest_first_;
};

}  // namespace runlens
