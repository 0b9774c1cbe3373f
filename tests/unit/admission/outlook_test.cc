#include "admission/outlook.h"

#include <gtest/gtest.h>

#include "world.h"

namespace runlens {
namespace {

using testing::World;

// The first `held` Workloads are admitted at once, each with one GPU, and fill the queue.
struct Line {
  explicit Line(int held) {
    world.AddQueue("q", {{"h100", held}});
    for (int i = 0; i < held; ++i) holders.push_back(&world.NewWorkload(fmt::format("held-{}", i), "q", 1));
  }

  QueueSystem System() const {
    QueueSystem system = world.System();
    for (const Workload& workload : world.workloads) system.workloads.push_back(&workload);
    return system;
  }

  // 0 if it gets no turn.
  std::size_t EndsBefore(const Workload& workload, Outlook& outlook) const {
    std::size_t ends = 0;
    for (const Round& round : outlook.TurnOf(workload, holders).value_or(QuotaTurn()).rounds)
      ends += round.stopped.size();
    return ends;
  }

  World world;
  std::vector<const Workload*> holders;
};

TEST(Outlook, GivesEachTheSameTurnWhoeverAskedBefore) {
  Line line(10);
  const Workload& first = line.world.NewWorkload("first", "q", 3);
  const Workload& second = line.world.NewWorkload("second", "q", 4);
  const Workload& never = line.world.NewWorkload("never", "q", 4);
  Outlook outlook(line.System());

  EXPECT_EQ(line.EndsBefore(first, outlook), 3U);
  EXPECT_EQ(line.EndsBefore(never, outlook), 0U);
  EXPECT_EQ(line.EndsBefore(second, outlook), 7U);
  EXPECT_EQ(line.EndsBefore(first, outlook), 3U);
  EXPECT_FALSE(outlook.simulator().HoldsQuota(first));
}

// Each waiter has a priority, and so a class, of its own.
std::vector<const Workload*> AddUnlikeWaiters(int count, World& world) {
  std::vector<const Workload*> waiters;
  waiters.reserve(count);
  for (int i = 0; i < count; ++i) waiters.push_back(&world.NewWorkload(fmt::format("waits-{}", i), "q", 1, -1 - i));
  return waiters;
}

TEST(Outlook, CountsExactlyFarBackAmongManyClasses) {
  Line line(400);
  const std::vector<const Workload*> waiters = AddUnlikeWaiters(400, line.world);
  Outlook outlook(line.System());

  for (std::size_t place = 1; place <= waiters.size(); ++place)
    EXPECT_EQ(line.EndsBefore(*waiters[place - 1], outlook), place);
}

TEST(Outlook, GivesNoTurnThatItHasNotPlayedOut) {
  Line line(400);
  const std::vector<const Workload*> waiters = AddUnlikeWaiters(1000, line.world);
  Outlook outlook(line.System());

  EXPECT_EQ(line.EndsBefore(*waiters[150], outlook), 151U);
  EXPECT_EQ(line.EndsBefore(*waiters[300], outlook), 0U);
}

}  // namespace
}  // namespace runlens
