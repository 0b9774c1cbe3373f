#include "notify/ledger.h"

#include <gtest/gtest.h>

#include "history/store/schema.h"
#include "notify/sink.h"

namespace runlens {
namespace {

Time Minute(int minute) { return FromUnixSeconds(1'800'000'000) + std::chrono::minutes(minute); }

class Ledger : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(Migrate(*database_));
    ASSERT_TRUE(WatchedSince(*database_, RunEvent::kFailed, Minute(0)));
  }

  // Seen at `now` by a server that started at `started`.
  bool IsNews(const Sighting& sighting, int now, int started = 0) {
    return NoteSighting(*database_, sighting, Minute(started), Minute(now)).value();
  }
  static Sighting CrashLoop(int at) { return {.name = "failing", .at = Minute(at), .ends_after = 15min}; }
  void Queue(const std::string& id, const std::string& batch, Time at) {
    ASSERT_TRUE(QueueNotification(*database_, "sink", {.id = id, .batch = batch}, at));
  }

  std::unique_ptr<Database> database_ = OpenSqliteInMemory("ledger").value();
};

TEST_F(Ledger, AStateIsNewsAgainOnlyAfterItWasOver) {
  EXPECT_TRUE(IsNews(CrashLoop(1), 1));
  EXPECT_FALSE(IsNews(CrashLoop(2), 2)) << "another replica sees it";
  EXPECT_FALSE(IsNews(CrashLoop(599), 600, 600)) << "a server that was down for hours finds it";
  ASSERT_TRUE(ProlongStates(*database_, {{"failing", Minute(640)}}));
  ASSERT_TRUE(ForgetSightings(*database_, Minute(630)));
  EXPECT_FALSE(IsNews(CrashLoop(635), 635, 600));
  EXPECT_TRUE(IsNews(CrashLoop(641), 641, 600));
}

TEST_F(Ledger, AStateFromBeforeTheFirstStartStaysThePast) {
  EXPECT_FALSE(IsNews(CrashLoop(-1), 0));
  EXPECT_FALSE(IsNews(CrashLoop(4), 5, 5));
  EXPECT_TRUE(IsNews({.name = "failed", .at = Minute(6), .follows = "failing"}, 6, 5)) << "its end is news";
}

TEST_F(Ledger, AFinalFailureIsNoNewsRightAfterItsCrashLoopWasTold) {
  EXPECT_TRUE(IsNews(CrashLoop(1), 1));
  EXPECT_FALSE(IsNews({.name = "failed soon", .at = Minute(2), .follows = "failing"}, 2));
  EXPECT_TRUE(IsNews({.name = "failed later", .at = Minute(30), .follows = "failing"}, 30));
}

TEST_F(Ledger, AReplicaThatMissedTheEndDoesNotTellOfTheFailureAgain) {
  EXPECT_TRUE(IsNews({.name = "failed", .at = Minute(1), .follows = "failing"}, 1));
  EXPECT_FALSE(IsNews(CrashLoop(1), 2));
}

TEST_F(Ledger, ARunThatIsStartedAgainCanFailAgainAtOnce) {
  EXPECT_TRUE(IsNews({.name = "failed", .at = Minute(1), .follows = "failing", .can_recur = true}, 1));
  EXPECT_TRUE(IsNews(CrashLoop(2), 2));
}

TEST_F(Ledger, WhatIsForgottenIsTooOldToBeNews) {
  const Sighting failure{.name = "failed", .at = Minute(1)};
  EXPECT_TRUE(IsNews(failure, 1));
  for (int now = 2; now < 5000; now += 100) {
    ASSERT_TRUE(ForgetSightings(*database_, Minute(now)));
    EXPECT_FALSE(IsNews(failure, now, now)) << now;
  }
}

TEST_F(Ledger, ASinkIsOneReplicasUntilThatReportsOrIsGivenUpOn) {
  Queue("a", "", Minute(0));
  EXPECT_EQ(ClaimEach(*database_, "sink", Minute(0))->size(), 1);
  EXPECT_EQ(ClaimEach(*database_, "sink", Minute(0) + 25s)->size(), 0);
  EXPECT_EQ(ClaimEach(*database_, "sink", Minute(1))->size(), 1);
}

TEST_F(Ledger, OneThatIsAlwaysRefusedHoldsUpNoOther) {
  Queue("a", "", Minute(0));
  Queue("b", "", Minute(0));
  ASSERT_TRUE(SaveReport(*database_, {.sink = "sink", .failed = {{.id = "a"}}}, Minute(0)));
  EXPECT_EQ(ClaimEach(*database_, "sink", Minute(1))->front().id, "b");
}

TEST_F(Ledger, ABatchWaitsWhileItGrowsButNotForEver) {
  std::size_t claimed = 0;
  int minute = 0;
  for (; claimed == 0 && minute < 100; ++minute) {
    Queue(std::to_string(minute), "sweep", Minute(minute));
    claimed = ClaimBatch(*database_, "sink", 2min, Minute(minute))->size();
  }
  EXPECT_EQ(claimed, 17);
}

TEST_F(Ledger, ADeadSinksQueueIsBoundedInLengthAndAge) {
  for (int i = 0; i < kMostQueuedForOneSink + 3; ++i) Queue(std::to_string(i), "", Minute(0) + 1ms * i);
  EXPECT_EQ(DropOverdue(*database_, "sink", Minute(1)).value(), 3);
  EXPECT_EQ(ClaimEach(*database_, "sink", Minute(1))->front().id, "3");
  EXPECT_EQ(DropOverdue(*database_, "sink", Minute(1) + kNewsLasts).value(), kMostQueuedForOneSink);
}

TEST(ParseRetryAfter, TakesSecondsOrADate) {
  const Time now = ParseRfc3339("2027-01-15T08:00:00Z").value();
  const struct {
    const char* header;
    Duration want;
  } cases[] = {{"30", 30s}, {"Fri, 15 Jan 2027 08:02:00 GMT", 2min}, {"99999999999", 1h}, {"-5", 0s}, {"soon", 0s},
               {"", 0s}};
  for (const auto& c : cases) EXPECT_EQ(ParseRetryAfter(c.header, now), c.want) << c.header;
}

}  // namespace
}  // namespace runlens
