#include "admission/queue_system.h"

#include <algorithm>
#include <set>

#include "queues/kueue_settings.h"
#include "queues/queue_order.h"
#include "queues/quota_tree.h"

namespace runlens {
namespace {

// A kind that a file merely does not have is taken to have no objects.
bool WasDenied(Kind kind, const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.coverage(), [&](const Coverage& coverage) {
    return coverage.collection.kind == kind && coverage.state == Coverage::State::kUnread &&
           !coverage.error.message.empty();
  });
}

// The name of the cohort at the top of each queue's tree. Cohorts that are each other's parents share one.
class RootFinder {
 public:
  explicit RootFinder(const Snapshot& snapshot) : snapshot_(&snapshot) {}

  const Text& RootOf(const Text& cohort) {
    const auto [known, is_new] = roots_.try_emplace(cohort, cohort);
    const auto* object = is_new ? snapshot_->Find<Cohort>({}, cohort) : nullptr;
    if (object != nullptr && !object->parent.empty()) known->second = RootOf(object->parent);
    return known->second;
  }

 private:
  const Snapshot* snapshot_;
  std::map<Text, Text> roots_;
};

void AddTrees(const Snapshot& snapshot, std::span<const Text> wanted, QueueSystem& system) {
  system.cohorts = snapshot.All<Cohort>();
  system.cluster_queues = snapshot.All<ClusterQueue>();
  if (wanted.empty()) return;
  RootFinder finder(snapshot);
  std::set<Text> roots;
  for (const Text& name : wanted) {
    const auto* queue = snapshot.Find<ClusterQueue>({}, name);
    if (queue != nullptr && !queue->cohort.empty()) roots.insert(finder.RootOf(queue->cohort));
  }
  std::erase_if(system.cohorts, [&](const Cohort* cohort) { return !roots.contains(finder.RootOf(cohort->name)); });
  std::erase_if(system.cluster_queues, [&](const ClusterQueue* queue) {
    return queue->cohort.empty() ? std::ranges::count(wanted, queue->name) == 0
                                 : !roots.contains(finder.RootOf(queue->cohort));
  });
}

// One that feeds a wanted queue stays even if that queue is missing.
void DropOtherLocalQueues(std::span<const Text> wanted, QueueSystem& system) {
  std::set<Text> fed(wanted.begin(), wanted.end());
  for (const ClusterQueue* queue : system.cluster_queues) fed.insert(queue->name);
  std::erase_if(system.local_queues, [&](const LocalQueue* local) { return !fed.contains(local->cluster_queue); });
}

void AddWorkloads(const Snapshot& snapshot, QueueSystem& system) {
  QueueOrder order(snapshot);
  bool sees_all = true;
  for (const ClusterQueue* queue : system.cluster_queues) {
    for (const QueueEntry& holder : snapshot.QuotaHolders(queue->name)) system.workloads.push_back(holder.workload);
    for (const LocalQueue* local : order.LocalQueuesOf(queue->name)) {
      for (const QueueEntry& entry : snapshot.PendingIn(local->ns, local->name))
        system.workloads.push_back(entry.workload);
    }
    // What is charged to a flavor that the queue has lost still takes up its cohort's quota, so that gets an entry too.
    QuotaAmounts& unseen = system.held_unseen[queue->name] = ReservedIn(*queue, snapshot);
    for (const auto& [of, amount] : snapshot.ChargedTo(queue->name)) unseen[of] -= amount;
    sees_all = sees_all && (order.SeesAllOf(queue->name) || (queue->state.pending == 0 && queue->state.reserving == 0));
  }
  if (!sees_all) system.doubts.push_back({Doubt::About::kRivals});
}

}  // namespace

QueueSystem ReadQueueSystem(const Snapshot& snapshot, std::span<const Text> cluster_queues) {
  QueueSystem system{.now = snapshot.now(), .settings = FindKueueSettings(snapshot)};
  AddTrees(snapshot, cluster_queues, system);
  system.local_queues = snapshot.All<LocalQueue>();
  if (!cluster_queues.empty()) DropOtherLocalQueues(cluster_queues, system);
  system.flavors = snapshot.All<ResourceFlavor>();
  system.namespaces = snapshot.All<Namespace>();
  AddWorkloads(snapshot, system);

  const bool has_cohorts =
      std::ranges::any_of(system.cluster_queues, [](const ClusterQueue* q) { return !q->cohort.empty(); });
  if (!snapshot.WasRead(Kind::kClusterQueue) || WasDenied(Kind::kResourceFlavor, snapshot) ||
      (has_cohorts && WasDenied(Kind::kCohort, snapshot))) {
    system.doubts.push_back({Doubt::About::kQueues, {}, true});
  }
  return system;
}

}  // namespace runlens
