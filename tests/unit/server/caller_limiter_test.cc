#include "server/caller_limiter.h"

#include <gtest/gtest.h>

namespace runlens {
namespace {

class CallerLimiterTest : public ::testing::Test {
 protected:
  CallerLimiter Limiter(CallerLimits limits) {
    return CallerLimiter(limits, [this] { return now_; });
  }
  static int Drain(CallerLimiter& limiter, const std::string& caller) {
    int admitted = 0;
    while (admitted < 1000 && limiter.AdmitRequest(caller)) ++admitted;
    return admitted;
  }

  CallerLimiter::Moment now_ = CallerLimiter::Moment() + 1h;
};

TEST_F(CallerLimiterTest, ARateSavesUpToOneBurstAndIsEachCallersOwn) {
  CallerLimiter limiter = Limiter({.rate = 5});
  EXPECT_EQ(Drain(limiter, "ana"), 50);
  EXPECT_EQ(limiter.AdmitRequest("ana").error().code, Code::kRateLimited);
  EXPECT_EQ(Drain(limiter, "bo"), 50);
  now_ += 2s;
  EXPECT_EQ(Drain(limiter, "ana"), 10);
  now_ += 1h;
  EXPECT_EQ(Drain(limiter, "ana"), 50);
}

TEST_F(CallerLimiterTest, APlaceIsHeldHoweverLongUntilItsPermitIsDropped) {
  CallerLimiter limiter = Limiter({.requests = 1, .streams = 1});
  for (const auto admit : {&CallerLimiter::AdmitRequest, &CallerLimiter::AdmitStream}) {
    CallerLimiter::Permit held = (limiter.*admit)("ana").value();
    now_ += 1h;
    EXPECT_TRUE((limiter.*admit)("bo"));
    EXPECT_FALSE((limiter.*admit)("ana"));
    held.reset();
    EXPECT_TRUE((limiter.*admit)("ana"));
  }
}

TEST_F(CallerLimiterTest, WrongTokensShutOutOnlyUnknownTokensOfTheirAddress) {
  CallerLimiter limiter = Limiter({.rate = 1});
  limiter.RecordToken("proxy", "good", true);
  limiter.RecordToken("proxy", "revoked", true);
  for (int i = 0; i < 10; ++i) {
    EXPECT_TRUE(limiter.AdmitToken("proxy", "wrong"));
    limiter.RecordToken("proxy", "revoked", false);
  }
  EXPECT_FALSE(limiter.AdmitToken("proxy", "wrong"));
  EXPECT_FALSE(limiter.AdmitToken("proxy", "revoked"));
  EXPECT_TRUE(limiter.AdmitToken("proxy", "good"));
  EXPECT_TRUE(limiter.AdmitToken("elsewhere", "new"));
  now_ += 1s;
  EXPECT_TRUE(limiter.AdmitToken("proxy", "new"));
}

TEST_F(CallerLimiterTest, ZeroIsNoLimit) {
  CallerLimiter limiter = Limiter({});
  EXPECT_EQ(Drain(limiter, "ana"), 1000);
}

}  // namespace
}  // namespace runlens
