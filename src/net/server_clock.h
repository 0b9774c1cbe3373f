#pragma once

#include <mutex>
#include <optional>

#include "base/time.h"
#include "net/http.h"

namespace runlens {

// Learns how far a server's clock is from this machine's, from the Date header of its replies. Thread-safe.
class ServerClock {
 public:
  // The two times are this machine's: when the request went out, and when the reply's headers had come.
  void Observe(const Fields& headers, Time sent_at, Time received_at);
  // What to add to this machine's time. Nothing before the first dated reply, and zero while the clocks agree.
  std::optional<Duration> offset() const;

 private:
  mutable std::mutex mutex_;
  std::optional<Duration> offset_;
};

}  // namespace runlens
