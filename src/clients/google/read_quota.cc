#include "clients/google/read_quota.h"

#include <algorithm>

namespace runlens {

std::optional<Duration> ReadQuota::Book(Time now, Duration patience) {
  const std::scoped_lock lock(mutex_);
  const bool is_full = booked_.size() == calls_per_minute_;
  const Time free_at = is_full ? std::max(now, booked_.front() + 1min) : now;
  if (free_at - now > patience) return std::nullopt;
  if (is_full) booked_.pop_front();
  booked_.push_back(free_at);
  return free_at - now;
}

}  // namespace runlens
