#include "queues/queue_order.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "inventory/inventory.h"

namespace runlens {
namespace {

constexpr Time kOrderedAt{1000s};

// Three LocalQueues feed one ClusterQueue. Some Workloads back off, and some did so earlier.
std::vector<Batch> RandomLine(std::mt19937& random) {
  Batch queues{.coverage = {.collection = {.kind = Kind::kLocalQueue, .resource = "localqueues"}}};
  Batch workloads{.coverage = {.collection = {.kind = Kind::kWorkload, .resource = "workloads"}}};
  for (int i = 0; i < 3; ++i) {
    const auto queue = std::make_shared<LocalQueue>();
    queue->ns = queue->name = queue->uid = std::to_string(i);
    queue->cluster_queue = "shared";
    queues.upserts.push_back(queue);
  }
  for (std::size_t i = random() % 20; i > 0; --i) {
    const auto workload = std::make_shared<Workload>();
    workload->name = workload->uid = fmt::format("workload-{}", i);
    workload->ns = workload->local_queue = std::to_string(random() % 3);
    workload->priority = static_cast<std::int32_t>(random() % 2);
    workload->created_at = Time(std::chrono::seconds(1 + (random() % 4)));
    workload->requeue_at = Time(std::chrono::seconds(600 * (random() % 3)));
    workloads.upserts.push_back(workload);
  }
  return {queues, workloads};
}

TEST(QueueOrder, PlacesAreThoseOfTheSortedLine) {
  std::mt19937 random(3);
  for (int round = 0; round < 100; ++round) {
    Inventory inventory;
    inventory.Apply(RandomLine(random), kOrderedAt);
    const Snapshot snapshot = inventory.TakeSnapshot(kOrderedAt);
    std::vector<const Workload*> line = snapshot.All<Workload>();
    std::erase_if(line, [](const Workload* workload) { return workload->requeue_at > kOrderedAt; });
    std::ranges::sort(line, std::less(), [](const Workload* workload) { return QueueEntry::Pending(*workload); });

    QueueOrder order(snapshot);
    EXPECT_TRUE(std::ranges::equal(order.Pending("shared"), line, {}, &QueueEntry::workload));
    EXPECT_EQ(order.CountPending("shared"), line.size());
    EXPECT_EQ(order.HeadOf("shared"), line.empty() ? nullptr : line.front());
    for (const Workload* workload : snapshot.All<Workload>()) {
      const std::size_t place = std::ranges::find(line, workload) - line.begin();
      EXPECT_EQ(order.PositionOf(*workload), place < line.size() ? std::optional(place) : std::nullopt);
    }
  }
}

}  // namespace
}  // namespace runlens
