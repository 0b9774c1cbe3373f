#include "operations/runs/change_feed.h"

#include <gtest/gtest.h>

#include <set>

#include "inventory/inventory.h"
#include "operations/services.h"

namespace runlens {
namespace {

class FeedOfPods : public testing::Test {
 protected:
  // Makes the pods `prefix`0 and so on the only ones, each a run of its own.
  void Replace(std::string_view prefix, int count) {
    std::vector<Batch> batches(1);
    batches[0] = {.coverage = {.collection = {.resource = "pods"}}, .replaces = true};
    for (int i = 0; i < count; ++i) {
      auto pod = std::make_shared<Pod>();
      pod->ns = "a";
      pod->uid = pod->name = fmt::format("{}{}", prefix, i);
      pod->spec = std::make_shared<PodSpec>();
      pod->phase = Pod::Phase::kSucceeded;
      batches[0].upserts.push_back(std::move(pod));
    }
    inventory_.Apply(std::move(batches), SystemNow());
    const Snapshot snapshot = inventory_.TakeSnapshot(SystemNow());
    RowMaker maker(services_.cluster, snapshot);
    services_.changes.Refresh(snapshot, maker);
  }

  Inventory inventory_;
  Services services_{ClusterParts{}};
};

TEST_F(FeedOfPods, GivesASlotToAnotherRunOnlyOnceItsRemovalIsForgotten) {
  constexpr int kRemembered = 10'000;
  const ChangeFeed& feed = services_.changes;
  Replace("first", kRemembered + 50);
  ChangeFeed::Position behind = feed.Start();
  EXPECT_EQ(feed.Next(behind, SIZE_MAX).size(), kRemembered + 50U);
  Replace("second", 10);
  Replace("third", 70);
  EXPECT_TRUE(feed.HasLost(behind));

  std::set<std::size_t> slots;
  for (const ChangeFeed::Change& change : feed.Next(behind, SIZE_MAX))
    EXPECT_TRUE(slots.insert(change.slot).second) << change.run_id;
  EXPECT_EQ(slots.size(), kRemembered + 70U);
  EXPECT_EQ(*slots.rbegin(), kRemembered + 50U + 10 + 70 - 50 - 1) << "the 50 that were free by then serve again";
}

}  // namespace
}  // namespace runlens
