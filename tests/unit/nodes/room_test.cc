#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "inventory/accelerators.h"
#include "inventory/inventory.h"
#include "nodes/fit.h"

namespace runlens {
namespace {

constexpr std::string_view kGpu = "nvidia.com/gpu";
using Free = std::map<Text, Resources>;

Resources Amounts(Amount cpus, Amount gpus) {
  Resources resources;
  resources["cpu"] = cpus;
  resources[kGpu] = gpus;
  return resources;
}

Batch Nodes(const Free& free) {
  Batch batch{.coverage = {.collection = {.kind = Kind::kNode, .resource = "nodes"}}, .replaces = true};
  for (const auto& [name, allocatable] : free) {
    auto node = std::make_shared<Node>();
    node->name = node->uid = name;
    node->allocatable = allocatable;
    node->conditions = {{.type = "Ready", .status = "True"}};
    batch.upserts.push_back(node);
  }
  return batch;
}

Free FreeIn(const NodeRoom& room) {
  Free free;
  for (const NodeRoom::Entry* entry : room.entries()) free[entry->node->name] = entry->free;
  return free;
}

// The rule at its plainest: each pod looks at every node.
std::int64_t PlaceOneByOne(Free& free, const Resources& requests, std::int64_t count) {
  for (std::int64_t placed = 0; placed < count; ++placed) {
    Resources* fullest = nullptr;
    for (auto& [name, room] : free) {
      if (CountThatFit(requests, room) > 0 && (fullest == nullptr || CountGpus(room) < CountGpus(*fullest)))
        fullest = &room;
    }
    if (fullest == nullptr) return placed;
    AddResources(*fullest, requests, -1);
  }
  return count;
}

TEST(NodeRoom, AnySequenceOfChangesEqualsAWalkOverEveryNode) {
  std::mt19937 random(7);
  const auto below = [&](int limit) { return static_cast<Amount>(random() % limit); };
  const auto any_name = [&] { return Text(fmt::format("gpu-{}", below(14))); };
  for (int round = 0; round < 100; ++round) {
    Free model;
    for (int i = 0; i < 12; ++i) model[any_name()] = Amounts(below(20), below(9));
    Inventory inventory;
    inventory.Apply({Nodes(model)}, Time());
    const Snapshot snapshot = inventory.TakeSnapshot(Time());
    const Free at_first = model;
    NodeRoom room(snapshot);
    for (int step = 0; step < 20; ++step) {
      const auto spec = std::make_shared<PodSpec>();
      spec->requests = Amounts(1 + below(3), below(4));
      Pod pod;
      pod.spec = spec;
      pod.node = any_name();
      if (const Amount choice = below(10); choice == 0) {
        room.Remove(pod.node);
        model.erase(pod.node);
      } else if (choice < 4) {
        room.Release(pod);
        if (model.contains(pod.node)) AddResources(model[pod.node], spec->requests);
      } else {
        const Amount count = below(6);
        ASSERT_EQ(room.Place(*spec, count), PlaceOneByOne(model, spec->requests, count));
      }
      ASSERT_EQ(FreeIn(room), model) << "round " << round << ", step " << step;
    }
    EXPECT_EQ(FreeIn(NodeRoom(snapshot)), at_first);
  }
}

TEST(NodeRoom, HasNoNodesForACallerWhoMayNotListThem) {
  Inventory inventory;
  inventory.Apply({Nodes({{"gpu-1", Amounts(1, 8)}})}, Time());
  Snapshot snapshot = inventory.TakeSnapshot(Time());
  EXPECT_EQ(NodeRoom(snapshot).entries().size(), 1U);
  snapshot.NarrowTo(Visibility({.runs = {.all = true}}));
  EXPECT_TRUE(NodeRoom(snapshot).entries().empty());
}

}  // namespace
}  // namespace runlens
