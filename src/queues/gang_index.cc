#include "queues/gang_index.h"

#include <algorithm>
#include "inventory/gaps.h"

namespace runlens {

namespace {

std::optional<GangScheduler> SchedulerCalled(std::string_view name) {
  if (name == "volcano") return GangScheduler::kVolcano;
  return name == "kai-scheduler" || name == "runai-scheduler" ? std::optional(GangScheduler::kKai) : std::nullopt;
}

std::optional<GangScheduler> SchedulerOf(const Run& run) {
  if (!run.pods.empty()) return SchedulerCalled(run.pods.front().pod->spec->scheduler);
  for (const OwnerPtr& owner : run.owners) {
    if (owner->group == "batch.volcano.sh") return GangScheduler::kVolcano;
    for (const PodSet& set : owner->pod_sets) {
      if (const auto named = SchedulerCalled(set.spec->scheduler)) return named;
    }
    if (!owner->gang_queue.empty()) return GangScheduler::kVolcano;
  }
  return std::nullopt;
}

Text QueueNamedBy(const Run& run, GangScheduler scheduler) {
  if (scheduler == GangScheduler::kKai) {
    for (const std::string_view key : {"kai.scheduler/queue", "runai/queue", "project"}) {
      if (const Text& name = run.FindTag(key); !name.empty()) return name;
    }
    return "default-queue";
  }
  for (const OwnerPtr& owner : run.owners) {
    if (!owner->gang_queue.empty()) return owner->gang_queue;
  }
  for (const std::string_view key : {"volcano.sh/queue-name", "scheduling.volcano.sh/queue-name"}) {
    if (const Text& name = run.FindTag(key); !name.empty()) return name;
  }
  return "default";
}

const Text& GangNamedBy(const Pod& pod) {
  for (const std::string_view key : {"scheduling.k8s.io/group-name", "pod-group-name"}) {
    if (const Text& name = pod.annotations.Get(key); !name.empty()) return name;
  }
  return pod.labels.Get("scheduling.x-k8s.io/pod-group");
}

}  // namespace

bool MayWaitAsGang(const Run& run) {
  if (run.system != System::kKubernetes || run.suspended || run.final) return false;
  // An operator that makes a PodGroup can hold back the pods, and then nothing else shows the scheduler.
  const auto is_unbound = [](const RunPod& member) { return member.health == PodHealth::kUnbound; };
  return run.pods.empty() || std::ranges::any_of(run.pods, is_unbound);
}

double InQuotaUnits(std::string_view resource, Amount amount) {
  return static_cast<double>(amount) / (resource == "cpu" ? 1000 : 1);
}

double HeldBy(const Run& run, std::string_view resource) {
  double held = 0;
  for (const RunPod& member : run.pods) {
    if (member.pod->holds_resources()) held += InQuotaUnits(resource, member.pod->spec->requests.Get(resource));
  }
  return held;
}

GangIndex::GangIndex(const Snapshot& snapshot) : snapshot_(&snapshot) {
  for (const GangQueue* queue : snapshot.All<GangQueue>()) queues_[{queue->scheduler, queue->name}] = queue;
  for (const Gang* gang : snapshot.All<Gang>()) {
    by_name_[{gang->ns, gang->name}] = gang;
    for (const OwnerRef& owner : gang->owners) {
      const Gang*& newest = by_owner_[owner.uid];
      if (newest == nullptr || gang->created_at > newest->created_at) newest = gang;
    }
    if (gang->phase != "Inqueue") continue;
    for (const GangQueue* queue : PathOf({gang->scheduler, gang->queue}))
      AddResources(promised_[queue], gang->min_resources);
  }
}

const Gang* GangIndex::GangOf(const Run& run) const {
  const Gang* gang = nullptr;
  for (const RunPod& member : run.pods) {
    const auto named = by_name_.find({run.ns, GangNamedBy(*member.pod)});
    if (named != by_name_.end() && member.health == PodHealth::kUnbound) return named->second;
    if (named != by_name_.end()) gang = named->second;
  }
  const auto try_owner = [&](const Text& uid) {
    const auto owned = by_owner_.find(uid);
    if (gang == nullptr && owned != by_owner_.end() && owned->second->ns == run.ns) gang = owned->second;
  };
  try_owner(run.uid);
  for (const OwnerPtr& owner : run.owners) try_owner(owner->uid);
  return gang;
}

std::int64_t GangIndex::CountMembers(const Gang& gang) {
  if (!members_) {
    members_.emplace();
    snapshot_->ForEachObject(Kind::kPod, [&](const Object& object) {
      const Pod& pod = *As<Pod>(&object);
      if (const Text& name = GangNamedBy(pod); !name.empty() && !pod.is_finished()) ++(*members_)[{pod.ns, name}];
    });
  }
  return (*members_)[{gang.ns, gang.name}];
}

std::optional<GangQueueName> GangIndex::QueueOf(const Run& run) const {
  if (const Gang* gang = GangOf(run)) {
    if (gang->scheduler == GangScheduler::kOther) return std::nullopt;
    return GangQueueName{gang->scheduler, gang->queue.empty() ? QueueNamedBy(run, gang->scheduler) : gang->queue};
  }
  const std::optional<GangScheduler> scheduler = SchedulerOf(run);
  return scheduler ? std::optional(GangQueueName{*scheduler, QueueNamedBy(run, *scheduler)}) : std::nullopt;
}

const GangQueue* GangIndex::Find(const GangQueueName& name) const {
  const auto found = queues_.find(name);
  return found == queues_.end() ? nullptr : found->second;
}

bool GangIndex::HasAllQueuesOf(GangScheduler scheduler) const {
  const char* resource = scheduler == GangScheduler::kKai ? "queues.scheduling.run.ai" : "queues.scheduling.volcano.sh";
  return Covers(snapshot_->coverage(), {.kind = Kind::kGangQueue, .resource = resource}, Freshness::kCurrent);
}

std::vector<const GangQueue*> GangIndex::PathOf(const GangQueueName& name) const {
  std::vector<const GangQueue*> path;
  for (const GangQueue* queue = Find(name); queue != nullptr && std::ranges::count(path, queue) == 0;
       queue = Find({name.scheduler, queue->parent}))
    path.push_back(queue);
  return path;
}

bool GangIndex::HasChildren(const GangQueue& queue) const {
  return std::ranges::any_of(queues_, [&](const auto& other) {
    return other.second->scheduler == queue.scheduler && other.second->parent == queue.name;
  });
}

double GangIndex::PromisedIn(const GangQueue& queue, std::string_view resource) const {
  const auto found = promised_.find(&queue);
  return found == promised_.end() ? 0 : InQuotaUnits(resource, found->second.Get(resource));
}

const std::vector<RunPtr>& GangIndex::RunsIn(const GangQueueName& name) {
  if (!runs_) {
    runs_.emplace();
    snapshot_->ForEachRun([&](const RunPtr& run) {
      const auto holds = [](const RunPod& member) { return member.pod->holds_resources(); };
      const bool counts =
          (run->lifecycle == Lifecycle::kWaiting && !run->suspended) || std::ranges::any_of(run->pods, holds);
      const std::optional<GangQueueName> own = counts ? QueueOf(*run) : std::nullopt;
      if (!own) return true;
      (*runs_)[*own].push_back(run);
      for (const GangQueue* queue : PathOf(*own)) {
        if (queue->name != own->name) (*runs_)[{queue->scheduler, queue->name}].push_back(run);
      }
      return true;
    });
  }
  return (*runs_)[name];
}

}  // namespace runlens
