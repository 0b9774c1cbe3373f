#include <gtest/gtest.h>

#include "base/text/strings.h"
#include "inventory/inventory.h"
#include "queues/queue_order.h"
#include "queues/quota_fit.h"
#include "support/recording.h"

namespace runlens {
namespace {

class RecordedKueue : public ::testing::Test {
 protected:
  Snapshot Load() {
    const testing::Recording recording = testing::ReadRecording("research-cluster");
    inventory_.Apply(recording.batches, recording.now);
    return inventory_.TakeSnapshot(recording.now);
  }

 private:
  Inventory inventory_;
};

TEST_F(RecordedKueue, ChargesAddUpToEachQueuesStatus) {
  const Snapshot snapshot = Load();
  int compared = 0;
  for (const ClusterQueue* queue : snapshot.All<ClusterQueue>()) {
    for (const FlavorUsage& flavor : queue->state.reservation) {
      for (const auto& [resource, reported] : flavor.total) {
        Amount charged = 0;
        for (const QueueEntry& holder : snapshot.QuotaHolders(queue->name))
          charged += ChargeOf(*holder.workload)[{flavor.flavor, resource}];
        EXPECT_EQ(charged, reported) << queue->name.view() << " " << resource.view();
        EXPECT_EQ((snapshot.ChargedTo(queue->name)[{flavor.flavor, resource}]), reported);
        ++compared;
      }
    }
  }
  EXPECT_GE(compared, 15);
}

TEST_F(RecordedKueue, ShortagesAreThoseOfKueuesMessages) {
  const Snapshot snapshot = Load();
  QuotaTree tree(snapshot);
  // The other pending Workloads were last tried in an earlier state, or never.
  for (const char* id : {"llm-research/job/dpo-13b", "llm-research/job/reward-model-a", "eval-infra/job/mmlu-full",
                         "vision-lab/job/video-diffusion-xl"}) {
    const Workload& workload = *snapshot.FindRunById(id)->workloads.front();
    const QuotaFit fit = FitToQuota(workload, *tree.FindQueue(QueueOrder(snapshot).ClusterQueueOf(workload)), snapshot);
    ASSERT_EQ(fit.shortages.size(), 1U) << id;
    const QuotaFit::Shortage& shortage = fit.shortages.front();
    const std::string ours = fit.outcome == QuotaFit::Outcome::kNeverFits
                                 ? fmt::format("({}) > maximum capacity ({})", shortage.need, shortage.maximum)
                                 : fmt::format("{} in flavor {}, {} more needed", shortage.of.resource,
                                               shortage.of.flavor, shortage.need - shortage.available);
    const Text& kueues = workload.FindCondition("QuotaReserved")->message;
    EXPECT_TRUE(Contains(kueues, ours)) << id << ": " << ours << " is not in " << kueues.view();
  }
}

TEST_F(RecordedKueue, GivingQuotaBackReachesTheWholeCohortAndCanBeUndone) {
  const Snapshot snapshot = Load();
  QuotaTree tree(snapshot);
  const FlavorResource gpus{"h100", "nvidia.com/gpu"};
  const QuotaNode& llm = *tree.FindQueue("llm");
  const QuotaNode& vision = *tree.FindQueue("vision");
  EXPECT_EQ(llm.Borrowed(gpus), 2);

  QuotaUsage usage = tree.usage();
  usage.Charge(*llm.FindCell(gpus), -8);
  EXPECT_EQ(usage.Available(*llm.FindCell(gpus)), 8);
  EXPECT_EQ(usage.Available(*vision.FindCell(gpus)), 8);
  EXPECT_EQ(vision.Available(gpus), 0) << "the tree keeps its own usage";
  usage.Charge(*llm.FindCell(gpus), 8);
  EXPECT_EQ(usage.Available(*vision.FindCell(gpus)), 0);

  usage.Charge(*vision.FindCell(gpus), -6);
  EXPECT_EQ(usage.Available(*llm.FindCell(gpus)), 2) << "its borrowing limit is 4";
}

TEST(ChargeOf, ShrinksAsPodsFinish) {
  Workload workload;
  workload.pod_sets = {{.name = "main", .count = 4}};
  workload.assignments = {{.name = "main", .flavors = {{"cpu", "a"}}, .usage = {{"cpu", 3000}}, .count = 3}};
  const auto charge_with_finished = [&](std::int32_t pods) {
    workload.reclaimable = {{"main", pods}};
    return ChargeOf(workload)[{"a", "cpu"}];
  };
  EXPECT_EQ(charge_with_finished(1), 3000) << "only 3 of the 4 were admitted";
  EXPECT_EQ(charge_with_finished(3), 1000);
}

}  // namespace
}  // namespace runlens
