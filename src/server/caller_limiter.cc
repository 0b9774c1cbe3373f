#include "server/caller_limiter.h"

#include <algorithm>

#include "auth/digest.h"

namespace runlens {

Result<CallerLimiter::Permit> CallerLimiter::AdmitRequest(const std::string& caller) {
  if (limits_.rate == 0 && limits_.requests == 0) return nullptr;
  const std::scoped_lock lock(mutex_);
  const Moment now = now_();
  Account& account = Open(callers_, caller, now);
  if (limits_.requests != 0 && account.requests >= limits_.requests) {
    return Fail(Code::kRateLimited, "too many requests: one caller may have {} under way", limits_.requests);
  }
  if (!CanPay(account, now)) {
    return Fail(Code::kRateLimited, "too many requests: one caller may make {} a second", limits_.rate);
  }
  Pay(account, now);
  return Hold(account.requests);
}

Result<CallerLimiter::Permit> CallerLimiter::AdmitStream(const std::string& caller) {
  if (limits_.streams == 0) return nullptr;
  const std::scoped_lock lock(mutex_);
  Account& account = Open(callers_, caller, now_());
  if (account.streams >= limits_.streams) {
    return Fail(Code::kRateLimited, "too many streams: one caller may have {} open", limits_.streams);
  }
  return Hold(account.streams);
}

Result<void> CallerLimiter::AdmitToken(const std::string& address, std::string_view token) {
  if (token.empty()) return {};
  const std::scoped_lock lock(mutex_);
  const auto found = addresses_.find(address);
  if (found == addresses_.end() || CanPay(found->second, now_()) || good_digests_.contains(Digest(token))) return {};
  return Fail(Code::kRateLimited, "too many wrong tokens have come from {}", address);
}

void CallerLimiter::RecordToken(const std::string& address, std::string_view token, bool is_good) {
  constexpr std::size_t kMostGoodDigests = 4096;
  if (token.empty() || limits_.rate == 0) return;
  std::string digest = Digest(token);
  const std::scoped_lock lock(mutex_);
  if (is_good) {
    if (good_digests_.size() >= kMostGoodDigests) good_digests_.clear();
    good_digests_.insert(std::move(digest));
    return;
  }
  good_digests_.erase(digest);
  const Moment now = now_();
  Pay(Open(addresses_, address, now), now);
}

CallerLimiter::Account& CallerLimiter::Open(Accounts& accounts, const std::string& name, Moment now) {
  if (now >= next_sweep_) {
    next_sweep_ = now + 1s;
    const auto is_like_new = [now](const Accounts::value_type& entry) {
      return entry.second.paid_until <= now && entry.second.requests == 0 && entry.second.streams == 0;
    };
    std::erase_if(callers_, is_like_new);
    std::erase_if(addresses_, is_like_new);
  }
  return accounts[name];
}

bool CallerLimiter::CanPay(const Account& account, Moment now) const {
  return limits_.rate == 0 || account.paid_until + Price() <= now + std::chrono::seconds(CallerLimits::kBurstSeconds);
}

void CallerLimiter::Pay(Account& account, Moment now) const {
  if (limits_.rate != 0) account.paid_until = std::max(account.paid_until, now) + Price();
}

CallerLimiter::Permit CallerLimiter::Hold(std::size_t& count) {
  ++count;
  return {&count, [this](std::size_t* held) {
            const std::scoped_lock lock(mutex_);
            --*held;
          }};
}

}  // namespace runlens
