#include "admission/kept_outlooks.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "diagnose/diagnoser.h"
#include "inventory/inventory.h"
#include "support/recording.h"

namespace runlens {
namespace {

class KeptOutlooksTest : public ::testing::Test {
 protected:
  KeptOutlooksTest() { inventory_.Apply(recording_.batches, now_); }

  const Batch& BatchOf(Kind kind) const {
    return *std::ranges::find(recording_.batches, kind, [](const Batch& b) { return b.coverage.collection.kind; });
  }

  template <typename T, typename Predicate>
  std::shared_ptr<T> CopyOfFirst(Predicate is_wanted) const {
    for (const ObjectPtr& object : BatchOf(T::kKind).upserts) {
      if (is_wanted(*As<T>(object.get()))) return std::make_shared<T>(*As<T>(object.get()));
    }
    return nullptr;
  }

  void Put(const ObjectPtr& object) {
    inventory_.Apply({{.coverage = BatchOf(object->kind).coverage, .upserts = {object}}}, now_);
  }

  // Leaves a mark in the outlook, and says how many it had.
  std::size_t CountEarlierUses() {
    std::size_t marks = 0;
    const Snapshot snapshot = inventory_.TakeSnapshot(now_);
    kept_->Use(queue_, snapshot, [&](Outlook& outlook) {
      marks = outlook.simulator().CountEnrolled() - ReadQueueSystem(snapshot, {&queue_, 1}).workloads.size();
      const Workload mark;
      Simulator(outlook.simulator()).Submit(mark);
    });
    return marks;
  }

  std::string AnswersOfWaitingRuns(const std::shared_ptr<KeptOutlooks>& outlooks) const {
    const Snapshot snapshot = inventory_.TakeSnapshot(now_);
    std::string text;
    snapshot.ForEachRun([&](const RunPtr& run) {
      if (run->lifecycle != Lifecycle::kWaiting) return true;
      Lookups lookups;
      const Verdict verdict = Diagnoser(snapshot, outlooks).Explain(*run, {}, lookups).verdict;
      for (const Evidence& evidence : verdict.evidence) text += evidence.text.ToString() + "\n";
      for (const Step& step : verdict.next_steps) text += step.text.ToString() + "\n";
      return true;
    });
    return text;
  }

  const testing::Recording recording_ = testing::ReadRecording("research-cluster");
  const Text queue_ = CopyOfFirst<ClusterQueue>([](const ClusterQueue& q) { return !q.cohort.empty(); })->name;
  Time now_ = recording_.now;
  Inventory inventory_;
  std::shared_ptr<KeptOutlooks> kept_ = std::make_shared<KeptOutlooks>();
};

TEST_F(KeptOutlooksTest, OneServesUntilItsOwnQueuesOrWorkloadsChange) {
  EXPECT_EQ(CountEarlierUses(), 0U);
  now_ += 1h;
  Put(CopyOfFirst<Pod>([](const Pod&) { return true; }));
  const auto other = CopyOfFirst<ClusterQueue>([](const ClusterQueue&) { return true; });
  other->name = other->uid = "in-another-cohort";
  other->cohort = "another";
  Put(other);
  EXPECT_EQ(CountEarlierUses(), 1U);

  Put(CopyOfFirst<Workload>([&](const Workload& w) { return w.cluster_queue == queue_ && w.holds_quota(); }));
  EXPECT_EQ(CountEarlierUses(), 0U);
  Put(CopyOfFirst<ClusterQueue>([&](const ClusterQueue& queue) { return queue.name == queue_; }));
  EXPECT_EQ(CountEarlierUses(), 0U);
}

TEST_F(KeptOutlooksTest, OneServesUntilABackOffEnds) {
  const auto evicted =
      CopyOfFirst<Workload>([&](const Workload& w) { return w.cluster_queue == queue_ && w.holds_quota(); });
  evicted->conditions.clear();
  evicted->assignments.clear();
  evicted->requeue_at = now_ + 1min;
  Put(evicted);
  CountEarlierUses();

  now_ += 59s;
  EXPECT_EQ(CountEarlierUses(), 1U);
  now_ += 1s;
  EXPECT_EQ(CountEarlierUses(), 0U);
}

TEST_F(KeptOutlooksTest, NoneGrowsWithoutEnd) {
  std::size_t most = 0;
  for (int i = 0; i < 1500; ++i) most = std::max(most, CountEarlierUses());
  EXPECT_EQ(most, 1000U);
}

TEST_F(KeptOutlooksTest, AnswersEqualFreshOnesAfterAnyChanges) {
  std::mt19937 random(1);
  const Kind kinds[] = {Kind::kWorkload,     Kind::kWorkload,   Kind::kPod,           Kind::kNode,
                        Kind::kClusterQueue, Kind::kLocalQueue, Kind::kResourceFlavor};
  int promises = 0;
  for (int step = 0; step < 150; ++step) {
    const Batch& whole = BatchOf(kinds[random() % std::size(kinds)]);
    const ObjectPtr& object = whole.upserts[random() % whole.upserts.size()];
    inventory_.Apply({{.coverage = whole.coverage, .removals = {object}}}, now_);
    const std::string fresh = AnswersOfWaitingRuns(nullptr);
    ASSERT_EQ(AnswersOfWaitingRuns(kept_), fresh) << "without " << object->name.view();
    promises += static_cast<int>(fresh.find(" once ") != std::string::npos);
    Put(object);
  }
  EXPECT_GT(promises, 100);
}

}  // namespace
}  // namespace runlens
