#include "net/server_clock.h"

#include <gtest/gtest.h>

namespace runlens {
namespace {

const Time kNoon = *ParseRfc3339("2026-01-05T12:00:00Z");

Fields Dated(const char* time_of_day) { return {{"date", fmt::format("Mon, 05 Jan 2026 {} GMT", time_of_day)}}; }

TEST(ServerClock, FindsTheOffset) {
  const struct {
    const char* name;
    Fields headers;
    Duration round_trip;
    std::optional<Duration> want;
  } cases[] = {
      {"clocks that agree", Dated("12:00:00"), 10ms, 0s},
      {"a slow reply is no skew", Dated("12:00:40"), 50s, 0s},
      {"a server that is behind", Dated("09:00:00"), 0s, -3h + 500ms},
      {"a server that is ahead", Dated("12:02:00"), 0s, 2min + 500ms},
      {"no date", {}, 0s, std::nullopt},
      {"an unreadable date", {{"Date", "soon"}}, 0s, std::nullopt},
  };
  for (const auto& c : cases) {
    ServerClock clock;
    clock.Observe(c.headers, kNoon, kNoon + c.round_trip);
    EXPECT_EQ(clock.offset(), c.want) << c.name;
  }
}

TEST(ServerClock, StaysPutUntilAReplyContradictsIt) {
  ServerClock clock;
  clock.Observe(Dated("09:00:00"), kNoon, kNoon);
  clock.Observe(Dated("09:00:10"), kNoon + 10900ms, kNoon + 10900ms);
  EXPECT_EQ(clock.offset(), -3h + 500ms);
  clock.Observe(Dated("09:00:20"), kNoon - 3h + 20s, kNoon - 3h + 20s);  // This machine's clock was set right.
  EXPECT_EQ(clock.offset(), 500ms);
}

}  // namespace
}  // namespace runlens
