#include "rollout/settling.h"

#include <algorithm>

namespace runlens {
namespace {

using Stage = Attempt::Stage;

// A replica that has run this long vouches for those that join it, or a busy autoscaler would leave no verdict.
constexpr Duration kProvenAfter = 10min;

}  // namespace

void Settling::SetTime(Time now) {
  if (!IsSet(first_look_at_)) first_look_at_ = now;
  now_ = now;
}

Duration Settling::UptimeOf(const Unproven& one) {
  const Start first{one.started_at, one.started_at < first_look_at_ ? one.started_at : now_};
  Start& start = starts_.try_emplace(one.id, first).first->second;
  if (start.reported != one.started_at) start = {one.started_at, now_};
  return IsSet(one.started_at) ? std::max<Duration>(now_ - start.counted, 0s) : Duration::zero();
}

bool Settling::VouchesForOthers(Duration uptime) const { return IsEnough(uptime) && uptime >= kProvenAfter; }

bool Settling::HasLasted(Time from, Time until) const {
  return IsSet(from) && IsEnough(std::max<Duration>((IsSet(until) ? until : now_) - from, 0s));
}

void Settling::Hold(std::span<const Unproven> unproven, Attempt& attempt) {
  std::set<std::string> proven_roles;
  for (const Unproven& one : unproven) {
    if (VouchesForOthers(UptimeOf(one)) && !one.role.empty()) proven_roles.insert(one.role);
  }
  if (attempt.stage != Stage::kSucceeded && attempt.stage != Stage::kAwaitingPromotion) return;
  const Unproven* youngest = nullptr;
  Duration uptime = period_;
  for (const Unproven& one : unproven) {
    if (UptimeOf(one) >= uptime || (proven_roles.contains(one.role) && !one.has_restarted)) continue;
    youngest = &one;
    uptime = UptimeOf(one);
  }
  if (youngest == nullptr) {
    held_.erase(attempt.version);
    return;
  }
  held_.insert(attempt.version);
  attempt.stage = Stage::kUnderWay;
  attempt.settles_in = period_ - uptime;
  const std::string need = fmt::format("it must stay up for {} (--settle), as {}", FormatAge(period_), youngest->doubt);
  attempt.milestones.push_back(need);
  attempt.waits_for = IsSet(youngest->started_at)
                          ? fmt::format("{} has been up for {}, and {}", youngest->place, FormatAge(uptime), need)
                          : fmt::format("{} is not up, and {}", youngest->place, need);
}

}  // namespace runlens
