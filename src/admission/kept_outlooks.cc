#include "admission/kept_outlooks.h"

#include <algorithm>
#include <utility>

namespace runlens {
namespace {

constexpr std::size_t kMostKept = 16;
// An outlook remembers a little of each Workload that was submitted to it on trial.
constexpr std::size_t kMostSubmitted = 1000;

bool ShareAQueue(const QueueSystem& a, const QueueSystem& b) {
  return std::ranges::any_of(a.cluster_queues, [&](const ClusterQueue* queue) {
    return std::ranges::binary_search(b.cluster_queues, queue->name, {}, &Object::name);
  });
}

}  // namespace

KeptOutlooks::Kept::Kept(QueueSystem read, const Snapshot& snapshot) : system(std::move(read)), outlook(system) {
  const auto keep = [&](const auto& list) {
    for (const Object* object : list) objects.push_back(snapshot.Share(*object));
  };
  keep(snapshot.All<KueueConfig>());
  keep(system.cohorts);
  keep(system.cluster_queues);
  keep(system.local_queues);
  keep(system.flavors);
  keep(system.namespaces);
  keep(system.workloads);
  for (const Workload* workload : system.workloads) {
    if (workload->requeue_at > system.now) expires_at = std::min(expires_at, workload->requeue_at);
  }
}

std::list<KeptOutlooks::Kept> KeptOutlooks::Take(QueueSystem system) {
  std::list<Kept> taken;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(kept_, [&](const Kept& kept) { return ShareAQueue(system, kept.system); });
    if (found == kept_.end()) return taken;
    taken.splice(taken.end(), kept_, found);
  }
  const Kept& kept = taken.front();
  const Time now = std::exchange(system.now, kept.system.now);
  if (now >= kept.expires_at || system != kept.system) taken.clear();
  return taken;
}

void KeptOutlooks::Use(const Text& cluster_queue, const Snapshot& snapshot, const std::function<void(Outlook&)>& use) {
  QueueSystem system = ReadQueueSystem(snapshot, {&cluster_queue, 1});
  std::list<Kept> taken = Take(system);
  Kept& kept = taken.empty() ? taken.emplace_back(std::move(system), snapshot) : taken.front();
  use(kept.outlook);
  if (kept.outlook.simulator().CountEnrolled() > kept.system.workloads.size() + kMostSubmitted) return;
  const std::scoped_lock lock(mutex_);
  kept_.remove_if([&](const Kept& other) { return ShareAQueue(kept.system, other.system); });
  if (kept_.size() == kMostKept) kept_.pop_back();
  kept_.splice(kept_.begin(), taken);
}

}  // namespace runlens
