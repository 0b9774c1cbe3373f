#include "cli/start_words.h"
#include "base/text/strings.h"

namespace runlens {

namespace {

// In the unit that FormatRoughly cuts it to. `share` of that unit is added first.
std::string RoundedWait(const Json& time, Time now, double share) {
  const Duration wait = FromUnixSeconds(time.integer()) - std::chrono::floor<std::chrono::seconds>(now);
  const Duration unit = wait < 2min ? 1s : wait < 2h ? 1min : wait < 48h ? 1h : 24h;
  return FormatRoughly(wait + std::chrono::floor<Duration>((unit - 1s) * share));
}

}  // namespace

std::string StartInBrief(const Json& start, Time now) {
  if (start.is_null()) return "";
  // The range is only ever rounded outwards.
  const std::string latest = RoundedWait(start["latest"], now, 1);
  if (start["likely"].is_null()) return "within " + latest;
  return fmt::format("in about {} ({} to {})", RoundedWait(start["likely"], now, 0.5),
                     RoundedWait(start["earliest"], now, 0), latest);
}

std::string StartInWords(const Json& start, Time now) {
  if (start.is_null()) return "";
  const std::string& basis = start["basis"].string();
  const std::string& after = start["after"].string();
  return fmt::format("{}{}; {}", StartInBrief(start, now),
                     after.empty() ? "" : fmt::format(", once {} ends", After(After(after, "/"), "/")),
                     basis == "limits"     ? "based on time limits, unless a new run is admitted first"
                     : basis == "progress" ? "from the progress that logs show"
                                           : "from the history of similar runs");
}

}  // namespace runlens
