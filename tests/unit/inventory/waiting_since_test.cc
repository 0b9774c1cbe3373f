#include "inventory/waiting_since.h"

#include <gtest/gtest.h>

#include <vector>

namespace runlens {
namespace {

TEST(WaitingSince, IsTheSameForAWorkloadAndItsRun) {
  const auto at = [](const char* type, const char* status, std::int64_t seconds) {
    return Condition{.type = type, .status = status, .changed_at = FromUnixSeconds(seconds)};
  };
  const struct {
    const char* name;
    std::vector<Condition> conditions;
    std::int64_t want;
  } cases[] = {
      {"never admitted", {}, 100},
      {"evicted, and backing off", {at("Evicted", "True", 200), at("Requeued", "False", 210)}, 200},
      {"back in the queue", {at("Evicted", "True", 200), at("Requeued", "True", 300)}, 300},
      {"evicted again since", {at("Evicted", "True", 400), at("Requeued", "True", 300)}, 400},
  };
  for (const auto& c : cases) {
    const auto workload = std::make_shared<Workload>();
    workload->created_at = FromUnixSeconds(100);
    workload->conditions = c.conditions;
    runlens::Run run;
    run.workloads = {workload};
    EXPECT_EQ(WaitingSince(*workload), FromUnixSeconds(c.want)) << c.name;
    EXPECT_EQ(WaitingSince(run), FromUnixSeconds(c.want)) << c.name;
  }
}

}  // namespace
}  // namespace runlens
