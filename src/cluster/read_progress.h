#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <thread>

namespace runlens {

// Tells the user, on standard error, that a read which takes over a second is still going. Thread-safe.
class ReadProgress {
 public:
  explicit ReadProgress(std::string source);

  void Add(std::size_t objects) { objects_ += objects; }

 private:
  void Report(const std::stop_token& stop) const;

  std::string source_;
  std::atomic<std::size_t> objects_ = 0;
  std::jthread reporter_;
};

}  // namespace runlens
