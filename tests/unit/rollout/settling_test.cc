#include "rollout/settling.h"

#include <gtest/gtest.h>

#include <optional>
#include <vector>

namespace runlens {
namespace {

// One look, at a container whose node says that it started at `started`. Times count from the first look.
struct Glance {
  Duration at;
  std::optional<Duration> started;
  bool is_settled;
};

TEST(Settling, CountsFromTheLatestStartWhateverTheNodesClockSays) {
  const struct {
    const char* name;
    std::vector<Glance> glances;
  } cases[] = {
      {"up for long", {{0s, -20s, true}}},
      {"a late start waits for the rest", {{0s, -10s, false}, {4s, -10s, false}, {5s, -10s, true}}},
      {"a restart begins again",
       {{0s, -10s, false}, {3s, {}, false}, {6s, 5s, false}, {20s, 5s, false}, {21s, 5s, true}}},
      {"a node that is behind", {{0s, {}, false}, {1s, -1h, false}, {15s, -1h, false}, {16s, -1h, true}}},
      {"a node that is ahead", {{0s, 1h, false}, {15s, 1h, true}}},
  };
  const Time origin = FromUnixSeconds(1'790'000'000);
  for (const auto& c : cases) {
    Settling settling(15s);
    for (const Glance& glance : c.glances) {
      const Unproven one[] = {
          {.id = "a", .role = "main", .started_at = glance.started ? origin + *glance.started : Time{}}};
      Attempt attempt{.stage = Attempt::Stage::kSucceeded};
      settling.SetTime(origin + glance.at);
      settling.Hold(one, attempt);
      EXPECT_EQ(attempt.is_over(), glance.is_settled) << c.name << ", at " << FormatAge(glance.at);
    }
  }
}

}  // namespace
}  // namespace runlens
