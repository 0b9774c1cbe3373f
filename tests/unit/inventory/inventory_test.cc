#include "inventory/inventory.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "inventory/nodes/free_nodes.h"
#include "model/queue.h"
#include "support/recording.h"

namespace runlens {
namespace {

// Everything that the inventory derives, as text.
std::string Describe(const Snapshot& snapshot) {
  std::string text;
  snapshot.ForEachRun([&](const RunPtr& run) {
    text += fmt::format("{} {} final={} gpus={}/{} wants={}:", run->id, LifecycleName(run->lifecycle), run->final,
                        run->gpus_held, run->gpus_requested, run->pods_wanted);
    for (const RunPod& member : run->pods) {
      text += fmt::format(" {}({},{})", member.pod->name, static_cast<int>(member.health), member.is_current);
    }
    for (const WorkloadPtr& workload : run->workloads) text += " " + workload->name.str();
    text += "\n";
    return true;
  });
  for (const LocalQueue* queue : snapshot.All<LocalQueue>()) {
    for (const auto list : {snapshot.PendingIn(queue->ns, queue->name), snapshot.QuotaHolders(queue->cluster_queue)}) {
      for (const QueueEntry& entry : list) text += entry.workload->name.str() + " ";
      text += "\n";
    }
    for (const Workload* finished : snapshot.NewestFinishedIn(queue->cluster_queue, 3))
      text += finished->name.str() + " has finished\n";
    if (snapshot.HasTimeLimitsIn(queue->cluster_queue)) text += "has time limits\n";
    for (const auto& [of, amount] : snapshot.ChargedTo(queue->cluster_queue)) {
      text += fmt::format("{} {} {}\n", of.flavor, of.resource, amount);
    }
  }
  for (const Run* run : snapshot.RunsWithUnboundPods()) text += run->id + " has unbound pods\n";
  for (const auto& [name, entry] : snapshot.free_nodes().by_name()) {
    text += fmt::format("{}:", entry.node->name);
    for (const auto& [resource, amount] : entry.free) text += fmt::format(" {}={}", resource, amount);
  }
  const NodeCount& nodes = snapshot.node_count();
  text += fmt::format("nodes {} {} {}\n", nodes.total, nodes.ready, nodes.cordoned);
  const GpuCount& gpus = snapshot.gpus();
  return text + fmt::format("gpus {} {} {} {}", gpus.capacity, gpus.used, gpus.free, gpus.unusable);
}

// Adds or removes a few objects of one collection, as a watch would or as a relist would.
Batch Churn(const Batch& whole, Batch& present, std::mt19937& random) {
  Batch change{.coverage = whole.coverage};
  for (std::size_t count = 1 + (random() % 3); count > 0; --count) {
    const ObjectPtr& object = whole.upserts[random() % whole.upserts.size()];
    if (std::ranges::count(change.upserts, object) > 0) continue;
    const bool stays = std::erase(present.upserts, object) == 0 || random() % 3 == 0;
    if (stays) present.upserts.push_back(object);
    (stays ? change.upserts : change.removals).push_back(object);
  }
  present.replaces = true;
  return random() % 10 == 0 ? present : change;
}

TEST(Inventory, AnySequenceOfChangesEqualsAFreshRead) {
  for (const char* folder : {"research-cluster", "cases/leader-ready-worker-pending", "cases/running-on-dead-node",
                             "cases/dra-gpus-not-in-allocatable", "cases/unbound-claim-under-trainjob", "openrl-v1"}) {
    const testing::Recording recording = testing::ReadRecording(folder);
    std::vector<Batch> present = recording.batches;
    Inventory changing;
    changing.Apply(present, recording.now);
    std::mt19937 random(7);
    for (int step = 0; step < 200;) {
      const std::size_t index = random() % present.size();
      if (recording.batches[index].upserts.empty()) continue;
      changing.Apply({Churn(recording.batches[index], present[index], random)}, recording.now);
      Inventory fresh;
      fresh.Apply(present, recording.now);
      ASSERT_EQ(Describe(changing.TakeSnapshot(recording.now)), Describe(fresh.TakeSnapshot(recording.now)))
          << folder << ", step " << step;
      ++step;
    }
  }
}

TEST(Inventory, KnowsOfATimeLimitForAsLongAsItsRunHoldsQuota) {
  const testing::Recording recording = testing::ReadRecording("research-cluster");
  const auto of_workloads = std::ranges::find_if(
      recording.batches, [](const Batch& b) { return b.coverage.collection.kind == Kind::kWorkload; });
  const auto holder = std::ranges::find_if(of_workloads->upserts,
                                           [](const ObjectPtr& one) { return As<Workload>(one.get())->holds_quota(); });
  const auto limited = std::make_shared<Workload>(*As<Workload>(holder->get()));
  limited->max_execution_seconds = 60;
  limited->cluster_queue = "alone";
  const auto finished = std::make_shared<Workload>(*limited);
  finished->conditions.push_back({.type = "Finished", .status = "True"});
  Inventory inventory;
  const auto known_after = [&](Batch change) {
    change.coverage = of_workloads->coverage;
    inventory.Apply({std::move(change)}, recording.now);
    const Snapshot snapshot = inventory.TakeSnapshot(recording.now);
    return std::pair(snapshot.HasTimeLimitsIn("alone"), !snapshot.NewestFinishedIn("alone", 1).empty());
  };

  EXPECT_EQ(known_after({.upserts = {limited}}), std::pair(true, false));
  EXPECT_EQ(known_after({.upserts = {finished}}), std::pair(false, true));
  EXPECT_EQ(known_after({.removals = {finished}}), std::pair(false, false));
}

TEST(Inventory, AChangeCostsOnlyItsRun) {
  const testing::Recording recording = testing::ReadRecording("research-cluster");
  Inventory inventory;
  inventory.Apply(recording.batches, recording.now);
  const std::uint64_t before = inventory.TakeSnapshot(recording.now).version();
  const RunPtr run = inventory.TakeSnapshot(recording.now).FindRunById("llm-research/job/llama-8b-sft");
  const auto pods =
      std::ranges::find_if(recording.batches, [](const Batch& b) { return b.coverage.collection.kind == Kind::kPod; });

  inventory.Apply({{.coverage = pods->coverage, .removals = {run->pods.front().pod}}}, recording.now);

  const Snapshot snapshot = inventory.TakeSnapshot(recording.now);
  const std::vector<std::string> changed = snapshot.RunsChangedSince(before).value_or(std::vector<std::string>());
  EXPECT_FALSE(changed.empty());
  EXPECT_EQ(std::ranges::count(changed, run->id), std::ssize(changed));
  EXPECT_EQ(snapshot.FindRunById(run->id)->lifecycle, Lifecycle::kWaiting);
  EXPECT_EQ(run->pods.size(), 4U) << "a run that was handed out never changes";
}

TEST(Inventory, TimeAloneTurnsAQuietNodeIntoALostOne) {
  testing::Recording recording = testing::ReadRecording("research-cluster");
  const auto nodes =
      std::ranges::find_if(recording.batches, [](const Batch& b) { return b.coverage.collection.kind == Kind::kNode; });
  for (ObjectPtr& object : nodes->upserts) {
    auto node = std::make_shared<Node>(*As<Node>(object.get()));
    node->conditions = {{.type = "Ready", .status = "Unknown", .changed_at = recording.now}};
    object = node;
  }
  Inventory inventory;
  inventory.Apply(recording.batches, recording.now);
  const auto lifecycle_after = [&](Duration wait) {
    inventory.Apply({}, recording.now + wait);
    return inventory.TakeSnapshot(recording.now + wait).FindRunById("vision-lab/pod/notebook-mira")->lifecycle;
  };
  EXPECT_EQ(lifecycle_after(299s), Lifecycle::kActive);
  EXPECT_EQ(lifecycle_after(300s), Lifecycle::kFailed);
}

}  // namespace
}  // namespace runlens
