#include "clients/google/read_quota.h"

#include <gtest/gtest.h>

namespace runlens {
namespace {

TEST(ReadQuota, NoMinuteHoldsMoreThanItsCalls) {
  ReadQuota quota(2);
  EXPECT_EQ(quota.Book(Time(0s), 0s), 0s);
  EXPECT_EQ(quota.Book(Time(10s), 0s), 0s);
  EXPECT_EQ(quota.Book(Time(20s), 5s), std::nullopt);
  EXPECT_EQ(quota.Book(Time(20s), 1min), 40s);
  EXPECT_EQ(quota.Book(Time(20s), 1min), 50s);
  EXPECT_EQ(quota.Book(Time(500s), 0s), 0s);
}

}  // namespace
}  // namespace runlens
