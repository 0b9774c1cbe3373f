#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace runlens {

// What one caller may use of the server. Zero: no limit.
struct CallerLimits {
  static constexpr std::size_t kBurstSeconds = 10;

  std::size_t rate = 0;      // Requests a second. Unused ones add up for kBurstSeconds.
  std::size_t requests = 0;  // Being answered at once.
  std::size_t streams = 0;
};

inline constexpr CallerLimits kDefaultCallerLimits{.rate = 200, .requests = 32, .streams = 128};

// Holds each caller to its limits. Refusals are kRateLimited. Thread-safe.
class CallerLimiter {
 public:
  using Moment = std::chrono::steady_clock::time_point;
  // Gives its place back when it is dropped, which must be before the limiter is.
  using Permit = std::shared_ptr<void>;

  explicit CallerLimiter(CallerLimits limits, std::function<Moment()> now = std::chrono::steady_clock::now)
      : limits_(limits), now_(std::move(now)) {}

  Result<Permit> AdmitRequest(const std::string& caller);
  Result<Permit> AdmitStream(const std::string& caller);

  // Checking a token can cost the API server a review, so an address may show bad ones only at the callers' rate.
  // A token that was good before is always checked: all the users behind a proxy share one address.
  Result<void> AdmitToken(const std::string& address, std::string_view token);
  void RecordToken(const std::string& address, std::string_view token, bool is_good);

 private:
  struct Account {
    Moment paid_until;  // Each request moves it on. When it is a whole burst ahead of now, the rate is used up.
    std::size_t requests = 0;
    std::size_t streams = 0;
  };
  using Accounts = std::map<std::string, Account>;

  Account& Open(Accounts& accounts, const std::string& name, Moment now);
  bool CanPay(const Account& account, Moment now) const;
  void Pay(Account& account, Moment now) const;
  Duration Price() const { return Duration(1s) / static_cast<Duration::rep>(limits_.rate); }
  Permit Hold(std::size_t& count);

  CallerLimits limits_;
  std::function<Moment()> now_;
  std::mutex mutex_;
  Accounts callers_;
  Accounts addresses_;
  Moment next_sweep_;
  std::set<std::string> good_digests_;
};

}  // namespace runlens
