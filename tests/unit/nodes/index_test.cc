#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "inventory/accelerators.h"
#include "inventory/inventory.h"
#include "inventory/nodes/node_index.h"
#include "nodes/fit.h"
#include "support/random_cluster.h"

namespace runlens {
namespace {

using testing::RandomCluster;
using Positions = std::vector<std::size_t>;

Positions PositionsIn(const NodeSet& nodes) {
  Positions positions;
  positions.reserve(nodes.size());
  for (const std::size_t node : nodes) positions.push_back(node);
  return positions;
}

Positions Scan(const Snapshot& snapshot, const std::function<bool(const FreeNode&)>& is_wanted) {
  Positions positions;
  std::size_t position = 0;
  for (const auto& [name, entry] : snapshot.free_nodes().by_name()) {
    if (is_wanted(entry)) positions.push_back(position);
    ++position;
  }
  return positions;
}

void ExpectTaintsOfAScan(const Snapshot& snapshot, const PodSpec& spec, const Text& key) {
  const NodeIndex& index = NodeIndex::Of(snapshot);
  const auto where = [&](const std::function<bool(const std::vector<Taint>&)>& holds) {
    return Scan(snapshot, [&](const FreeNode& entry) { return holds(UntoleratedTaints(spec, *entry.node)); });
  };
  const auto has_prefix = [](const Taint& taint) { return taint.key.view().starts_with("a.io/"); };
  EXPECT_EQ(PositionsIn(index.taints().RepellingWith("a.io", spec.tolerations, index.all())),
            where([&](const auto& taints) { return std::ranges::any_of(taints, has_prefix); }));
  EXPECT_EQ(PositionsIn(index.taints().RepellingWithout("a.io", spec.tolerations, index.all())),
            where([&](const auto& taints) { return !std::ranges::all_of(taints, has_prefix); }));
  EXPECT_EQ(PositionsIn(index.taints().RepellingFirstBy(key, spec.tolerations, index.all())),
            where([&](const auto& taints) { return !taints.empty() && taints.front().key == key; }));
}

void ExpectRoomOfAScan(const Snapshot& snapshot, const PodSpec& spec, Amount pods) {
  const NodeIndex& index = NodeIndex::Of(snapshot);
  const auto admits = [&](const FreeNode& entry) {
    return !UnmetRequirement(spec, *entry.node) && UntoleratedTaints(spec, *entry.node).empty();
  };
  const NodeSet admitting = index.Admitting(spec);
  ASSERT_EQ(PositionsIn(admitting), Scan(snapshot, admits));
  EXPECT_EQ(PositionsIn(index.free().Fitting(spec.requests, index.all(), pods)),
            Scan(snapshot, [&](const FreeNode& entry) { return CountThatFit(spec.requests, entry.free) >= pods; }));
  EXPECT_EQ(PositionsIn(index.allocatable().Fitting(spec.requests, index.all())),
            Scan(snapshot, [&](const FreeNode& e) { return CountThatFit(spec.requests, e.node->allocatable) > 0; }));

  Amount most = 0;
  Amount sum = 0;
  Amount room = 0;
  std::map<Amount, Positions> by_gpus;
  for (const std::size_t node : admitting) {
    const Resources& free = index[node].free;
    most = std::max(most, free.Get("cpu"));
    sum += std::max<Amount>(free.Get("cpu"), 0);
    room += CountThatFit(spec.requests, free);
    by_gpus[CountGpus(free)].push_back(node);
  }
  EXPECT_EQ(index.free().Of("cpu").Most(admitting), most);
  EXPECT_EQ(index.free().Of("cpu").Sum(admitting), sum);
  EXPECT_EQ(CountThatFindNodes(spec, 20 * pods, index), std::min(room, 20 * pods));
  EXPECT_EQ(PositionsIn(index.free().Fullest(admitting)), by_gpus.empty() ? Positions() : by_gpus.begin()->second);
}

// Pods come and go, and now and then a node is added, changed, sent again as it was, or removed.
std::vector<Batch> AnyChanges(RandomCluster& random, std::size_t nodes, const Inventory& inventory) {
  Batch pods{.coverage = {.collection = {.kind = Kind::kPod, .resource = "pods"}}};
  for (std::size_t i = 0; i < nodes; i += 2)
    (random.Below(3) == 0 ? pods.removals : pods.upserts).push_back(random.AnyPod(nodes));
  Batch machines{.coverage = {.collection = {.kind = Kind::kNode, .resource = "nodes"}}};
  const Text name = random.AnyName(nodes + 2);
  const Snapshot snapshot = inventory.TakeSnapshot(Time());
  const Node* known = snapshot.Find<Node>({}, name);
  const Amount choice = random.Below(6);
  if (choice < 2) (choice == 0 ? machines.removals : machines.upserts).push_back(random.AnyNode(name));
  if (choice >= 2 && known != nullptr) {
    auto again = std::make_shared<Node>(*known);
    if (choice == 2) again->cordoned = !again->cordoned;
    if (choice == 3) again->labels["pool"] = "1";
    machines.upserts.push_back(again);
  }
  return {pods, machines};
}

TEST(NodeIndex, GivesWhatAScanOfEveryNodeGivesAfterAnyChanges) {
  RandomCluster random(1);
  // The larger ones end a block, and have several.
  for (const std::size_t nodes : {1U, 2U, 3U, 5U, 8U, 13U, 21U, 64U, 512U, 1100U}) {
    Inventory inventory;
    inventory.Apply({random.AnyNodes(nodes)}, Time());
    for (int step = 0; step < (nodes > 100 ? 6 : 40); ++step) {
      inventory.Apply(AnyChanges(random, nodes, inventory), Time());
      const Snapshot snapshot = inventory.TakeSnapshot(Time());
      for (int question = 0; question < 8; ++question) {
        const PodSpec spec = random.AnySpec(nodes);
        ExpectRoomOfAScan(snapshot, spec, 1 + random.Below(3));
        ExpectTaintsOfAScan(snapshot, spec, random.AnyTaint());
        ASSERT_FALSE(HasFailure()) << nodes << " nodes, step " << step << ", question " << question;
      }
    }
  }
}

}  // namespace
}  // namespace runlens
