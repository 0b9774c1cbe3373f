#include "history/records/periods.h"

#include <algorithm>
#include <map>

namespace runlens {

std::vector<Period> UnionOf(std::vector<Period> periods) {
  std::ranges::sort(periods, {}, &Period::from);
  std::vector<Period> joined;
  for (const Period& period : periods) {
    if (!IsSet(period.from) || period.to <= period.from) continue;
    if (joined.empty() || joined.back().to < period.from) joined.push_back(period);
    joined.back().to = std::max(joined.back().to, period.to);
  }
  return joined;
}

std::vector<Period> GapsIn(const Period& window, const std::vector<WatchPeriod>& watches, Time now) {
  std::map<System, std::vector<WatchPeriod>> by_system;
  for (const WatchPeriod& watch : watches) by_system[watch.system].push_back(watch);
  if (watches.empty()) return UnionOf({{window.from, std::min(window.to, now)}});
  std::vector<Period> gaps;
  for (auto& [system, own] : by_system) {
    std::ranges::sort(own, {}, [](const WatchPeriod& watch) { return watch.period.from; });
    Time covered = window.from;
    for (const WatchPeriod& watch : own) {
      gaps.push_back({covered, std::min(watch.period.from, window.to)});
      covered = std::max(covered, watch.period.to);
    }
    if (covered + kLongestWatchSilence < now) gaps.push_back({covered, std::min(window.to, now)});
  }
  return UnionOf(std::move(gaps));
}

Time LastRecorded(System system, std::string_view ns, const std::vector<WatchPeriod>& watches) {
  Time last;
  for (const WatchPeriod& watch : watches) {
    if (watch.Covers(system, ns)) last = std::max(last, watch.period.to);
  }
  return last;
}

Time KnownUntil(System system, std::string_view ns, const std::vector<WatchPeriod>& watches, Time now) {
  const Time last = LastRecorded(system, ns, watches);
  return last + kLongestWatchSilence >= now ? now : last;
}

}  // namespace runlens
