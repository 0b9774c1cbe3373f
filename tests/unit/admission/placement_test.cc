#include "admission/placement.h"

#include <gtest/gtest.h>

#include "inventory/inventory.h"
#include "support/random_cluster.h"

namespace runlens {
namespace {

std::vector<PodBatch> AnyGroups(testing::RandomCluster& random, Amount count, std::size_t nodes) {
  std::vector<PodBatch> groups(count);
  for (PodBatch& group : groups) {
    group.spec = random.Below(3) == 0 ? random.AnySpec(nodes) : PodSpec{.requests = random.AnyResources(1)};
    group.count = 1 + random.Below(3);
  }
  return groups;
}

TEST(HaveRoomToSpare, IsTrueOnlyWherePlacingEveryPodSucceeds) {
  testing::RandomCluster random(1);
  int spared = 0;
  int refused = 0;
  for (std::size_t nodes = 1; nodes <= 40; ++nodes) {
    Inventory inventory;
    inventory.Apply({random.AnyNodes(nodes)}, Time());
    const Snapshot snapshot = inventory.TakeSnapshot(Time());
    for (int question = 0; question < 200; ++question) {
      const std::vector<PodBatch> first = AnyGroups(random, random.Below(4), nodes);
      const std::vector<PodBatch> own = AnyGroups(random, 1 + random.Below(2), nodes);
      NodeRoom room(snapshot);
      std::vector<PodRequests> earlier;
      for (const PodBatch& group : first) {
        earlier.push_back({&group.spec.requests, group.count});
        room.Place(group.spec, group.count);
      }
      const bool is_placed = PlacePods(own, room, snapshot).outcome == Placement::Outcome::kPlaced;
      const bool has_spare = HaveRoomToSpare(own, earlier, snapshot);
      ASSERT_TRUE(is_placed || !has_spare) << nodes << " nodes, question " << question;
      spared += static_cast<int>(has_spare);
      refused += static_cast<int>(!is_placed);
    }
  }
  EXPECT_GT(spared, 500);
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace runlens
