#include "net/server_clock.h"

#include <curl/curl.h>

#include <algorithm>
#include <string>

namespace runlens {
namespace {

// The replicas of a server differ a little, and time should not jump back and forth between them.
constexpr Duration kAgreement = 1s;

}  // namespace

void ServerClock::Observe(const Fields& headers, Time sent_at, Time received_at) {
  const Time date = FromUnixSeconds(curl_getdate(std::string(FindHeader(headers, "Date")).c_str(), nullptr));
  if (!IsSet(date)) return;
  // The header was written at some moment of the exchange, and has whole seconds.
  const Duration least = date - received_at;
  const Duration most = date + 1s - sent_at;
  const std::scoped_lock lock(mutex_);
  const Duration known = offset_.value_or(Duration::zero());
  // A slow server dates its reply at the end of the wait, so the least is the better guess.
  offset_ = known >= least - kAgreement && known <= most + kAgreement ? known : std::min(least + 500ms, most);
}

std::optional<Duration> ServerClock::offset() const {
  const std::scoped_lock lock(mutex_);
  return offset_;
}

}  // namespace runlens
