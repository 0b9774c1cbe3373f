#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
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

  // The value of `key`, from `fetch` unless a fresh one is known. Errors are not remembered. Those who ask
  // while it is being fetched wait for that, and fetch it themselves only if it fails.
  template <typename Fetch>
  Result<Value> Get(const std::string& key, const Fetch& fetch) {
    std::unique_lock lock(mutex_);
    fetch_ended_.wait(lock, [&] { return !fetching_.contains(key); });
    const Time now = clock_();
    if (std::optional<Value> known = Find(key, now, lifetime_)) return *std::move(known);
    if (!last_failed_) fetching_.insert(key);
    lock.unlock();
    Result<Value> value = fetch();
    lock.lock();
    last_failed_ = !value;
    if (value) Store(key, {.asked = now, .value = *value});
    fetching_.erase(key);
    fetch_ended_.notify_all();
    return value;
  }

  // The value of `key`, if it was asked for less than `lifetime` ago.
  std::optional<Value> Peek(const std::string& key, Duration lifetime) {
    const std::scoped_lock lock(mutex_);
    return Find(key, clock_(), lifetime);
  }

 private:
  struct Entry {
    Time asked;
    Value value;
  };

  std::optional<Value> Find(const std::string& key, Time now, Duration lifetime) const {
    const auto found = entries_.find(key);
    // A clock that was set back must not lengthen a life.
    if (found == entries_.end() || now < found->second.asked || now >= found->second.asked + lifetime) return {};
    return found->second.value;
  }

  void Store(const std::string& key, Entry entry) {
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
  std::set<std::string> fetching_;
  std::condition_variable fetch_ended_;
  bool last_failed_ = false;  // In an outage nobody waits in line for another's timeout.
};

}  // namespace runlens
