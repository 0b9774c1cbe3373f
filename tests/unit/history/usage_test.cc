#include "history/store/usage.h"

#include <gtest/gtest.h>

#include "history/records/periods.h"

namespace runlens {
namespace {

Time Hour(int hour) { return FromUnixSeconds(1'800'000'000) + std::chrono::hours(hour); }

TEST(UsageMeter, DividesASharedGpuAmongThoseWhoHoldItAtTheTime) {
  UsageMeter meter({.window = {Hour(0), Hour(10)}, .by = UsageBy::kRun});
  meter.Add({.uid = "a", .run_id = "a", .gpus = 2, .shared = "worker", .period = {Hour(-5), Hour(4)}});
  meter.Add({.uid = "b", .run_id = "b", .gpus = 2, .shared = "worker", .period = {Hour(2), Hour(5)}});
  const UsageReport report = meter.Finish();
  ASSERT_EQ(report.rows.size(), 2);
  EXPECT_EQ(report.total.sum.gpu, 2 * 5 * 3600);
  EXPECT_EQ(report.rows[0].sum.gpu, 2 * (2 + 1) * 3600);
  EXPECT_EQ(report.rows[1].sum.gpu, 2 * (1 + 1) * 3600);
}

TEST(GapsIn, AreWhereSomeSystemWasNotRecorded) {
  const auto watch = [](int from, int to, System system = System::kKubernetes) {
    return WatchPeriod{.system = system, .period = {Hour(from), Hour(to)}};
  };
  const struct {
    const char* name;
    std::vector<WatchPeriod> watches;
    std::vector<Period> want;
  } cases[] = {
      {"never recorded", {}, {{Hour(0), Hour(10)}}},
      {"replicas cover for each other", {watch(0, 6), watch(2, 3), watch(5, 10)}, {}},
      {"a late start and a restart", {watch(1, 4), watch(6, 10)}, {{Hour(0), Hour(1)}, {Hour(4), Hour(6)}}},
      {"down now", {watch(0, 7)}, {{Hour(7), Hour(10)}}},
      {"one system alone",
       {watch(0, 10), watch(0, 2, System::kNomad), watch(3, 10, System::kNomad)},
       {{Hour(2), Hour(3)}}},
  };
  for (const auto& c : cases) EXPECT_TRUE(GapsIn({Hour(0), Hour(10)}, c.watches, Hour(10)) == c.want) << c.name;
}

}  // namespace
}  // namespace runlens
