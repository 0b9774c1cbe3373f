#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <vector>

#include "inventory/accelerators.h"
#include "inventory/inventory.h"
#include "inventory/nodes/node_index.h"
#include "nodes/fit.h"

namespace runlens {
namespace {

using Positions = std::vector<std::size_t>;

class RandomCluster {
 public:
  explicit RandomCluster(unsigned seed) : random_(seed) {}

  Amount Below(std::size_t limit) { return static_cast<Amount>(random_() % limit); }
  Text OneOf(std::initializer_list<const char*> texts) { return texts.begin()[Below(texts.size())]; }
  Text AnyName(std::size_t nodes) { return fmt::format("node-{}", Below(nodes)); }

  Resources AnyResources(std::size_t scale) {
    Resources resources;
    if (Below(8) > 0) resources["cpu"] = Below(100 * scale);
    if (Below(3) > 0) resources[OneOf({"nvidia.com/gpu", "nvidia.com/gpu", "amd.com/gpu"})] = Below(3 * scale);
    return resources;
  }

  ObjectPtr AnyNode(const Text& name) {
    auto node = std::make_shared<Node>();
    node->name = node->uid = name;
    node->cordoned = Below(8) == 0;
    node->conditions = {{.type = "Ready", .status = Below(8) == 0 ? "False" : "True"}};
    node->capacity = node->allocatable = AnyResources(3);
    if (Below(2) == 0) node->allocatable["pods"] = Below(4);
    for (Amount i = Below(4); i > 0; --i) node->labels[AnyLabel()] = AnyValue();
    for (Amount i = Below(6) - 2; i > 0; --i)
      node->taints.push_back({AnyTaint(), AnyValue(), OneOf({"NoSchedule", "NoExecute", "PreferNoSchedule"})});
    return node;
  }

  ObjectPtr AnyPod(std::size_t nodes) {
    auto pod = std::make_shared<Pod>();
    pod->ns = "team";
    pod->name = pod->uid = AnyName(2 * nodes);
    pod->node = AnyName(nodes);
    pod->spec = std::make_shared<PodSpec>(PodSpec{.requests = AnyResources(1)});
    return pod;
  }

  PodSpec AnySpec(std::size_t nodes) {
    PodSpec spec{.requests = AnyResources(2)};
    if (Below(4) == 0) spec.node_selector[AnyLabel()] = AnyValue();
    for (Amount i = Below(4) - 1; i > 0; --i) {
      NodeSelectorTerm& term = spec.node_affinity.emplace_back();
      for (Amount j = Below(3); j > 0; --j) {
        term.labels.push_back({AnyLabel(), OneOf({"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Near"}), {}});
        for (Amount k = (Below(5) + 1) / 2; k > 0; --k) term.labels.back().values.push_back(AnyValue());
      }
      if (Below(4) == 0) term.fields.push_back({"metadata.name", OneOf({"In", "NotIn"}), {AnyName(nodes)}});
    }
    for (Amount i = Below(4); i > 0; --i) {
      spec.tolerations.push_back({Below(6) == 0 ? Text() : AnyTaint(), OneOf({"", "Equal", "Exists"}), AnyValue(),
                                  OneOf({"", "NoSchedule", "NoExecute"})});
    }
    return spec;
  }

  Text AnyTaint() { return OneOf({"team", "a.io/x", "a.io/y", "node.kubernetes.io/unschedulable"}); }

 private:
  Text AnyLabel() { return OneOf({"pool", "zone", "size"}); }
  Text AnyValue() { return OneOf({"", "a", "1", "2", "-7", "9223372036854775807"}); }

  std::mt19937 random_;
};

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
    Batch first{.coverage = {.collection = {.kind = Kind::kNode, .resource = "nodes"}}, .replaces = true};
    for (std::size_t i = 0; i < nodes; ++i) first.upserts.push_back(random.AnyNode(fmt::format("node-{}", i)));
    Inventory inventory;
    inventory.Apply({first}, Time());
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
