#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>

#include "base/result.h"
#include "base/time.h"

namespace runlens {

// The latest outcome of a slow fetch that many threads need. One of them fetches while the others wait, and all
// get its value or its error. Thread-safe.
template <typename T>
class SharedFetch {
 public:
  // Calls `fetch` unless the last outcome, which is `age` old, `is_usable`.
  Result<T> Get(const std::function<bool(const Result<T>& last, Duration age)>& is_usable,
                const std::function<Result<T>()>& fetch, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto asked_at = std::chrono::steady_clock::now();
    if (!fetch_ended_.wait(lock, stop, [&] { return !fetching_; })) return Fail(Code::kCancelled, "cancelled");
    if (last_ && (fetched_at_ > asked_at || is_usable(*last_, asked_at - fetched_at_))) return *last_;
    fetching_ = true;
    lock.unlock();
    Result<T> fetched = fetch();
    lock.lock();
    fetching_ = false;
    // One caller's cancellation is no answer for the others.
    if (fetched || fetched.error().code != Code::kCancelled) {
      last_ = fetched;
      fetched_at_ = std::chrono::steady_clock::now();
    }
    fetch_ended_.notify_all();
    return fetched;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any fetch_ended_;
  bool fetching_ = false;
  std::optional<Result<T>> last_;
  std::chrono::steady_clock::time_point fetched_at_;
};

}  // namespace runlens
