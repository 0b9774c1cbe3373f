#include "admission/simulator.h"

#include <gtest/gtest.h>

#include <optional>

#include "world.h"

namespace runlens::testing {
namespace {

class Scheduling : public ::testing::Test, public World {
 protected:
  Simulator& simulator() { return simulator_ ? *simulator_ : simulator_.emplace(System()); }

  std::string Submit(const Workload& workload) {
    simulator().Submit(workload);
    return Describe(simulator().Schedule());
  }
  std::string Submit(const Text& name, const Text& queue, Amount gpus, std::int32_t priority = 0) {
    return Submit(NewWorkload(name, queue, gpus, priority));
  }
  std::string End(const Text& name) {
    simulator().End(Named(name));
    return Describe(simulator().Schedule());
  }
  const Workload& Named(const Text& name) const { return *std::ranges::find(workloads, name, &Workload::name); }
  Standing StandingOf(const Text& name) { return simulator().StandingOf(Named(name)); }

 private:
  std::optional<Simulator> simulator_;
};

TEST_F(Scheduling, FreedQuotaGoesToTheQueueThatNeedNotBorrow) {
  AddQueue("a", {{"f", 4}}, "lab");
  AddQueue("b", {{"f", 4}}, "lab");
  Submit("a1", "a", 4);
  Submit("b1", "b", 4);
  EXPECT_EQ(Submit("older", "a", 4, 100), "");
  EXPECT_EQ(Submit("owner", "b", 4), "");
  EXPECT_EQ(End("b1"), "+owner:1xf");
}

TEST_F(Scheduling, OnlyAStrictHeadBlocksThoseBehindIt) {
  AddQueue("strict", {{"f", 4}}).strategy = "StrictFIFO";
  AddQueue("loose", {{"f", 4}});
  for (const char* queue : {"strict", "loose"}) {
    Submit(fmt::format("{}-holder", queue), queue, 2);
    Submit(fmt::format("{}-large", queue), queue, 4);
  }
  EXPECT_EQ(Submit("passes", "loose", 1), "+passes:1xf");
  EXPECT_EQ(Submit("blocked", "strict", 1), "");
  EXPECT_EQ(StandingOf("blocked").state, Standing::State::kBehindHead);
  EXPECT_EQ(StandingOf("blocked").head, &Named("strict-large"));
  EXPECT_EQ(Submit("urgent", "strict", 1, 10), "+urgent:1xf");
}

TEST_F(Scheduling, AStrictHeadKeepsItsOwnQuotaFromBorrowers) {
  AddQueue("a", {{"f", 4}}, "lab").strategy = "StrictFIFO";
  AddQueue("b", {{"f", 0}}, "lab");
  Submit("borrower", "b", 2);
  Submit("head", "a", 4);
  EXPECT_EQ(Submit("another", "b", 1), "");
  EXPECT_EQ(StandingOf("another").head, &Named("head"));
  EXPECT_EQ(End("borrower"), "+head:1xf");
}

TEST_F(Scheduling, TheNewestOfTheLowestIsPreemptedAndNoMoreThanNeeded) {
  AddQueue("q", {{"f", 8}}).preemption.within_queue = "LowerPriority";
  Submit("old", "q", 2);
  Submit("large", "q", 4);
  Submit("new", "q", 1);
  Submit("peer", "q", 1, 10);
  EXPECT_EQ(Submit("high", "q", 4, 10), "-large +high:1xf");
  EXPECT_EQ(Submit("too-large", "q", 4, 10), "");
  EXPECT_EQ(StandingOf("high").victims, std::vector{&Named("large")});
}

TEST_F(Scheduling, BorrowersAreTakenBeforeTheQueuesOwn) {
  AddQueue("a", {{"f", 4}}, "lab").preemption = {"LowerPriority", "Any"};
  AddQueue("b", {{"f", 2}}, "lab");
  Submit("own", "a", 2);
  Submit("b1", "b", 2, 50);
  Submit("b2", "b", 2, 50);
  EXPECT_EQ(Submit("high", "a", 2, 10), "-b2 +high:1xf");
}

TEST_F(Scheduling, FairSharingTakesFromTheHighestShareUntilTheyAreEven) {
  settings.fair_sharing = true;
  AddQueue("idle", {{"f", 4}}, "lab");
  AddQueue("a", {{"f", 0}}, "lab").preemption.reclaim_within_cohort = "Any";
  AddQueue("b", {{"f", 0}}, "lab");
  for (const char* name : {"b1", "b2", "b3", "b4"}) Submit(name, "b", 1);
  EXPECT_EQ(Submit("a1", "a", 1), "-b4 +a1:1xf");
  EXPECT_EQ(Submit("a2", "a", 1), "-b3 +a2:1xf");
  EXPECT_EQ(Submit("a3", "a", 1), "");
}

TEST_F(Scheduling, FungibilitySaysWhetherToBorrowOrGoOn) {
  AddQueue("lender", {{"first", 8}}, "lab");
  AddQueue("stops", {{"first", 0}, {"second", 1}}, "lab");
  AddQueue("goes-on", {{"first", 0}, {"second", 1}}, "lab").fungibility.when_can_borrow = "TryNextFlavor";
  EXPECT_EQ(Submit("a", "stops", 1), "+a:1xfirst");
  EXPECT_EQ(Submit("b", "goes-on", 1), "+b:1xsecond");
}

TEST_F(Scheduling, ARetryLeavesAFlavorToThePodSetThatHasNoOther) {
  AddQueue("q", {{"large", 4}, {"small", 1}});
  Workload& workload = NewWorkload("ray", "q", 1);
  workload.pod_sets.push_back(Pods(1, 4, "workers"));
  Submit("holder", "q", 2);
  EXPECT_EQ(Submit(workload), "");
  EXPECT_EQ(StandingOf("ray").state, Standing::State::kShortOfQuota);
  EXPECT_EQ(End("holder"), "+ray:1xsmall:1xlarge");
}

TEST_F(Scheduling, PartialAdmissionTakesAsManyPodsAsFit) {
  AddQueue("q", {{"f", 7}});
  Workload& workload = NewWorkload("job", "q", 2);
  workload.pod_sets.front().count = 10;
  workload.pod_sets.front().min_count = 2;
  EXPECT_EQ(Submit(workload), "+job:3xf");
}

TEST_F(Scheduling, TheLightestUserGoesFirstUntilItHasCaughtUp) {
  settings = {.admission_fair_sharing = true, .usage_half_life = 1h, .usage_sampling_interval = 1min};
  AddQueue("heavy", {{"f", 4}}).admission_mode = "UsageBasedAdmissionFairSharing";
  local_queues.back().consumed = {{kGpu, 3}};
  AddFeeder("light", "heavy");
  Submit("holder", "heavy", 4);
  Submit("heavy1", "heavy", 4, 100);
  Submit("light1", "light", 4);
  Submit("light2", "light", 4);
  EXPECT_EQ(End("holder"), "+light1:1xf");
  simulator().AdvanceTo(kWorldStart + 2h);
  EXPECT_EQ(End("light1"), "+heavy1:1xf");
}

TEST_F(Scheduling, ABackOffEndsWithTime) {
  AddQueue("q", {{"f", 4}});
  Workload& workload = NewWorkload("evicted", "q", 1);
  workload.requeue_at = kWorldStart + 1min;
  EXPECT_EQ(Submit(workload), "");
  simulator().AdvanceTo(workload.requeue_at);
  EXPECT_EQ(Describe(simulator().Schedule()), "+evicted:1xf");
}

TEST_F(Scheduling, WhatCanNeverBeAdmittedSaysWhy) {
  using enum Standing::State;
  AddQueue("q", {{"f", 4}});
  AddQueue("closed", {{"f", 4}}).namespace_selector.reset();
  AddQueue("stopped", {{"f", 4}}).state.stop_policy = "Hold";
  AddQueue("tainted", {{"spot", 4}});
  AddFeeder("dangling", "gone");
  flavors.emplace_back().name = "spot";
  flavors.back().node_taints = {{"spot", "", "NoSchedule"}};
  const struct {
    const char* queue;
    Amount gpus;
    Standing::State want;
  } cases[] = {{"q", 5, kExceedsMaximum},
               {"closed", 1, kNamespaceNotSelected},
               {"stopped", 1, kClusterQueueInactive},
               {"stopped", 5, kExceedsMaximum},
               {"tainted", 1, kNoFlavor},
               {"dangling", 1, kNoClusterQueue},
               {"missing", 1, kNoLocalQueue}};
  for (const auto& c : cases) {
    const Workload& workload = NewWorkload(fmt::format("{}-{}", c.queue, c.gpus), c.queue, c.gpus);
    EXPECT_EQ(Submit(workload), "");
    EXPECT_EQ(simulator().StandingOf(workload).state, c.want) << workload.name.view();
  }
}

TEST_F(Scheduling, ACheckIsADoubtOnlyInItsFlavors) {
  AddQueue("q", {{"own", 1}, {"cloud", 1}}).admission_checks = {{"provision", {"cloud"}}};
  Submit("first", "q", 1);
  Submit("second", "q", 1);
  EXPECT_TRUE(StandingOf("first").doubts.empty());
  EXPECT_EQ(StandingOf("second").doubts, std::vector({Doubt{Doubt::About::kAdmissionCheck, "provision", true}}));
}

TEST_F(Scheduling, ACopyGoesItsOwnWay) {
  AddQueue("q", {{"f", 4}});
  Submit("holder", "q", 4);
  Submit("next", "q", 4);
  Simulator copy = simulator();
  copy.End(Named("holder"));
  EXPECT_EQ(Describe(copy.Schedule()), "+next:1xf");
  EXPECT_EQ(simulator().Holders(), std::vector{&Named("holder")});
  EXPECT_EQ(End("holder"), "+next:1xf");
}

}  // namespace
}  // namespace runlens::testing
