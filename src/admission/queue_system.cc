#include "admission/queue_system.h"

#include <algorithm>
#include <set>

#include "base/text/strings.h"
#include "queues/charged_requests.h"
#include "queues/fair_usage.h"
#include "queues/kueue_settings.h"
#include "queues/queue_order.h"
#include "queues/quota_tree.h"
#include "queues/refusal.h"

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

// A resource that an admitted pod set asks for and is not charged is one that Kueue is set to leave out. If it is
// charged something of another name that it did not ask for, Kueue transforms resources, by factors that are not known.
void GuessResourceSettings(const Resources& asked, const Resources& charged, KueueSettings& settings) {
  const auto is_generated = [&](const Resources::Entry& e) { return Contains(e.first, "/") && !asked.Has(e.first); };
  const bool is_transformed = std::ranges::any_of(charged, is_generated);
  for (const auto& [resource, amount] : asked) {
    const bool is_left_out = amount > 0 && !charged.Has(resource);
    if (is_left_out && !IsExcluded(resource, settings)) settings.excluded_resource_prefixes.push_back(resource);
    const bool may_be_input = is_transformed && (is_left_out || Contains(resource, "/"));
    if (may_be_input && std::ranges::count(settings.transformations, resource, &ResourceTransformation::input) == 0)
      settings.transformations.push_back({.input = resource});
  }
}

KueueSettings GuessSettings(const QueueSystem& system) {
  KueueSettings settings = UsualKueueSettings();
  for (const Workload* workload : system.workloads) {
    for (const PodSetAssignment& assignment : workload->assignments) {
      const auto set = std::ranges::find(workload->pod_sets, assignment.name, &PodSet::name);
      if (set != workload->pod_sets.end() && !assignment.usage.empty())
        GuessResourceSettings(set->spec->requests, assignment.usage, settings);
    }
  }
  settings.blocks_until_pods_ready = std::ranges::any_of(system.workloads, [](const Workload* workload) {
    return workload->assignments.empty() && RefusalOf(*workload) == Refusal::kPodsNotReady;
  });
  settings.fair_sharing = std::ranges::any_of(system.cluster_queues, &ClusterQueue::reports_fair_share);
  settings.admission_fair_sharing = std::ranges::any_of(system.local_queues, ReportsUsage);
  return settings;
}

}  // namespace

QueueSystem ReadQueueSystem(const Snapshot& snapshot, std::span<const Text> cluster_queues) {
  QueueSystem system{.now = snapshot.now()};
  AddTrees(snapshot, cluster_queues, system);
  system.local_queues = snapshot.All<LocalQueue>();
  system.flavors = snapshot.All<ResourceFlavor>();
  system.namespaces = snapshot.All<Namespace>();
  AddWorkloads(snapshot, system);

  const KueueSettings* settings = FindKueueSettings(snapshot);
  system.settings_are_guessed = settings == nullptr;
  system.settings = settings == nullptr ? GuessSettings(system) : *settings;

  const bool has_cohorts =
      std::ranges::any_of(system.cluster_queues, [](const ClusterQueue* q) { return !q->cohort.empty(); });
  if (!snapshot.WasRead(Kind::kClusterQueue) || WasDenied(Kind::kResourceFlavor, snapshot) ||
      (has_cohorts && WasDenied(Kind::kCohort, snapshot))) {
    system.doubts.push_back({Doubt::About::kQueues, {}, true});
  }
  return system;
}

}  // namespace runlens
