#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "world.h"

namespace runlens::testing {
namespace {

constexpr int kSeeds = 360;

// A cohort tree with every kind of policy and limit, and Workloads for it.
class RandomWorld : public World {
 public:
  RandomWorld(int seed, int flavor_count) : random_(seed), flavor_count_(flavor_count) {
    settings = {.fair_sharing = Chance(2),
                .admission_fair_sharing = true,
                .usage_half_life = 1h,
                .usage_sampling_interval = 1h};
    AddCohort("top", "").resource_groups = RandomQuota(false);
    for (const char* name : {"left", "right"}) AddCohort(name, "top").resource_groups = RandomQuota(true);
    for (const char* name : {"a", "b", "c", "d"}) AddRandomQueue(name);
    for (int i = 0; i < 30; ++i) {
      Workload& workload =
          NewWorkload(std::to_string(i), local_queues[Below(local_queues.size())].name, 1 + Below(3), Below(3));
      if (Chance(5)) workload.pod_sets.push_back(Pods(2, 1, "workers"));
      if (Chance(3)) workload.pod_sets.back().min_count = 1;
    }
  }

  int Below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  bool Chance(std::size_t one_in) { return Below(one_in) == 0; }
  std::mt19937& random() { return random_; }

 private:
  Text OneOf(std::vector<Text> choices) { return choices[Below(choices.size())]; }

  std::vector<ResourceGroup> RandomQuota(bool has_limits) {
    Quotas quotas;
    for (int i = 0; i < flavor_count_; ++i) quotas.emplace_back(fmt::format("f{}", i), Below(5));
    std::vector<ResourceGroup> groups = GroupsOf(quotas);
    for (FlavorQuota& flavor : groups.front().flavors) {
      ResourceQuota& quota = flavor.resources.front();
      if (has_limits && Chance(3)) quota.borrowing_limit = Below(4);
      if (has_limits && Chance(3)) quota.lending_limit = Below(quota.nominal + 1);
    }
    return groups;
  }

  void AddRandomQueue(const Text& name) {
    ClusterQueue& queue = AddQueue(name, {}, OneOf({"top", "left", "right"}));
    queue.resource_groups = RandomQuota(true);
    queue.strategy = Chance(4) ? "StrictFIFO" : "";
    queue.preemption = {OneOf({"Never", "LowerPriority", "LowerOrNewerEqualPriority"}),
                        OneOf({"Never", "LowerPriority", "Any"}), OneOf({"Never", "LowerPriority"})};
    queue.fungibility = {OneOf({"", "TryNextFlavor"}), OneOf({"", "MayStopSearch"})};
    queue.fair_weight = Below(3);
    queue.admission_mode = Chance(3) ? "UsageBasedAdmissionFairSharing" : "";
    AddFeeder(name.str() + "-too", name);
  }

  std::mt19937 random_;
  int flavor_count_;
};

// Who holds what, checked against the limits in the plainest way, with none of the simulator's arithmetic.
class Ledger {
 public:
  explicit Ledger(const World& world) : world_(&world) {}

  void Apply(const Decision& decision) {
    if (decision.action == Decision::Action::kPreempted) return Drop(*decision.workload);
    EXPECT_TRUE(held_.emplace(decision.workload, decision.grants).second) << "admitted twice";
  }
  void Drop(const Workload& workload) { held_.erase(&workload); }
  std::size_t size() const { return held_.size(); }

  const ClusterQueue& QueueOf(const Workload& workload) const {
    const Text& name = std::ranges::find(world_->local_queues, workload.local_queue, &LocalQueue::name)->cluster_queue;
    return *std::ranges::find(world_->cluster_queues, name, &ClusterQueue::name);
  }

  Amount UsedBy(const ClusterQueue& queue, std::size_t flavor) const {
    Amount used = 0;
    for (const auto& [workload, grants] : held_) {
      for (std::size_t i = 0; i < grants.size(); ++i) {
        if (&QueueOf(*workload) == &queue && grants[i].flavors.Get(kGpu) == fmt::format("f{}", flavor))
          used += grants[i].count * workload->pod_sets[i].spec->requests.Get(kGpu);
      }
    }
    return used;
  }

  bool IsWithinLimits() const {
    bool is_within = true;
    const Cohort& top = world_->cohorts.front();
    for (std::size_t flavor = 0; flavor < top.resource_groups.front().flavors.size(); ++flavor)
      is_within = SpareIn(top, flavor, is_within) >= 0 && is_within;
    return is_within;
  }

 private:
  static const ResourceQuota& QuotaIn(const std::vector<ResourceGroup>& groups, std::size_t flavor) {
    return groups.front().flavors[flavor].resources.front();
  }

  // What a member with so much to spare gives its cohort, or takes from it.
  static Amount Offered(Amount spare, const ResourceQuota& quota, bool& is_within) {
    if (quota.borrowing_limit && -spare > *quota.borrowing_limit) is_within = false;
    return std::min(spare, quota.lending_limit.value_or(spare));
  }

  Amount SpareIn(const Cohort& cohort, std::size_t flavor, bool& is_within) const {
    Amount spare = QuotaIn(cohort.resource_groups, flavor).nominal;
    for (const Cohort& child : world_->cohorts) {
      if (child.parent == cohort.name)
        spare += Offered(SpareIn(child, flavor, is_within), QuotaIn(child.resource_groups, flavor), is_within);
    }
    for (const ClusterQueue& queue : world_->cluster_queues) {
      const ResourceQuota& quota = QuotaIn(queue.resource_groups, flavor);
      if (queue.cohort == cohort.name) spare += Offered(quota.nominal - UsedBy(queue, flavor), quota, is_within);
    }
    return spare;
  }

  const World* world_;
  std::map<const Workload*, std::vector<PodSetGrant>> held_;
};

// Submits the world's Workloads one by one, and now and then ends an earlier one. `check` sees each step's decisions,
// and the ledger from before them.
template <typename Check>
void Play(RandomWorld& world, Check check) {
  Simulator simulator(world.System());
  Ledger ledger(world);
  const auto schedule = [&](const Workload* submitted) {
    const std::vector<Decision> decisions = simulator.Schedule();
    check(decisions, ledger, submitted);
    for (const Decision& decision : decisions) ledger.Apply(decision);
    ASSERT_EQ(simulator.Holders().size(), ledger.size());
  };
  for (std::size_t i = 0; i < world.workloads.size(); ++i) {
    simulator.Submit(world.workloads[i]);
    schedule(&world.workloads[i]);
    if (!world.Chance(4)) continue;
    const Workload& ending = world.workloads[world.Below(i + 1)];
    simulator.End(ending);
    ledger.Drop(ending);
    schedule(nullptr);
  }
}

TEST(AnySchedule, ExceedsNoQuotaOrLimit) {
  int admissions = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    RandomWorld world(seed, 1 + (seed % 3));
    Play(world, [&](const std::vector<Decision>& decisions, Ledger ledger, const Workload* /*submitted*/) {
      for (const Decision& decision : decisions) {
        ledger.Apply(decision);
        admissions += decision.action == Decision::Action::kAdmitted ? 1 : 0;
        ASSERT_TRUE(ledger.IsWithinLimits()) << "seed " << seed << ": " << Describe(decisions);
      }
    });
  }
  EXPECT_GT(admissions, 10 * kSeeds);
}

// With all the victims gone it fits. With any one left it does not, or it would have to borrow.
void ExpectEachIsNeeded(const Workload& preemptor, const std::vector<const Workload*>& victims, const Ledger& before) {
  const ClusterQueue& queue = before.QueueOf(preemptor);
  const auto outcome_sparing = [&](const Workload* spared) {
    Ledger ledger = before;
    for (const Workload* victim : victims) {
      if (victim != spared) ledger.Drop(*victim);
    }
    Decision admission{Decision::Action::kAdmitted, &preemptor};
    for (const PodSet& set : preemptor.pod_sets) admission.grants.push_back({set.count, {{kGpu, "f0"}}});
    ledger.Apply(admission);
    return std::pair(ledger.IsWithinLimits(),
                     ledger.UsedBy(queue, 0) > queue.resource_groups[0].flavors[0].resources[0].nominal);
  };
  const auto [fits, borrows] = outcome_sparing(nullptr);
  EXPECT_TRUE(fits);
  for (const Workload* victim : victims) {
    const auto [still_fits, then_borrows] = outcome_sparing(victim);
    EXPECT_TRUE(!still_fits || (then_borrows && !borrows)) << victim->name.view() << " could have stayed";
    const bool is_own = &before.QueueOf(*victim) == &queue;
    const Text& policy = is_own ? queue.preemption.within_queue : queue.preemption.reclaim_within_cohort;
    EXPECT_TRUE(policy == "Any" || (policy != "Never" && victim->priority < preemptor.priority));
  }
}

TEST(AnySchedule, NeedsEveryVictim) {
  int preemptions = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    RandomWorld world(seed, 1);
    Play(world, [&](const std::vector<Decision>& decisions, const Ledger& before, const Workload* submitted) {
      std::vector<const Workload*> victims;
      for (const Decision& decision : decisions) {
        if (submitted == nullptr || decision.preemptor != submitted) break;
        victims.push_back(decision.workload);
      }
      if (victims.empty() || submitted->pod_sets.back().min_count) return;
      ++preemptions;
      ExpectEachIsNeeded(*submitted, victims, before);
    });
  }
  EXPECT_GT(preemptions, kSeeds);
}

TEST(AnySchedule, IsTheSameInAnyOrderOfObjects) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    RandomWorld world(seed, 1 + (seed % 3));
    QueueSystem system = world.System();
    for (Workload& workload : world.workloads) {
      workload.created_at = Time(std::chrono::seconds(1 + world.Below(5)));
      system.workloads.push_back(&workload);
    }
    const auto story = [&] {
      Simulator simulator(system);
      std::string told = Describe(simulator.Schedule());
      for (const Workload& workload : world.workloads) {
        simulator.End(workload);
        told += ", " + Describe(simulator.Schedule());
      }
      return told;
    };
    const std::string first = story();
    std::ranges::shuffle(system.cohorts, world.random());
    std::ranges::shuffle(system.cluster_queues, world.random());
    std::ranges::shuffle(system.local_queues, world.random());
    std::ranges::shuffle(system.workloads, world.random());
    ASSERT_EQ(story(), first) << "seed " << seed;
  }
}

}  // namespace
}  // namespace runlens::testing
