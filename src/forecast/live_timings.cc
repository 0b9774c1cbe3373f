#include "forecast/live_timings.h"
#include <algorithm>
#include <set>
#include "admission/victim_search.h"
#include "kinds/run_kind.h"
#include "model/queue.h"
#include "queues/gpu_sums.h"
#include "queues/queue_order.h"

namespace runlens {

namespace {

// A run that has outlasted its limit by more than this is not being held to it.
constexpr Duration kLongestOverstay = 2min;

Time TimeOf(const Workload& workload, std::string_view condition) {
  const Condition* found = workload.TrueCondition(condition);
  return found == nullptr ? Time() : found->changed_at;
}

RunTraits TraitsOfWorkload(const Workload& workload, const Run* run, const Snapshot& snapshot) {
  const OwnerRef* owner = workload.owner();
  const Text& name = run != nullptr ? run->name : owner != nullptr ? owner->name : workload.name;
  return {
      .cluster_queue = workload.is_finished() ? workload.cluster_queue : QueueOrder(snapshot).ClusterQueueOf(workload),
      .ns = workload.ns,
      .family = FamilyOf(name),
      .gpus = GpusOfWorkload(workload),
      .submitted_at = IsSet(workload.created_at) ? workload.created_at : snapshot.now()};
}

struct Deadline {
  std::optional<std::int64_t> seconds;
  Time counted_from;  // Not set until it has begun, which is on admission.
};

// A pod's deadline ends only a Workload of that one pod: any other owner would make the pod again.
// Snapshot::HasTimeLimitsIn must count every field that is read here.
Deadline DeadlineOfOwner(const Workload& workload, const Snapshot& snapshot) {
  const Object* object = workload.owners.size() == 1 ? snapshot.FindByUid(workload.owner()->uid) : nullptr;
  if (const Pod* pod = As<Pod>(object)) {
    const bool is_alone = !pod->labels.Has("kueue.x-k8s.io/pod-group-name");
    return {is_alone ? pod->spec->deadline_seconds : std::nullopt, pod->started_at};
  }
  const Owner* owner = As<Owner>(object);
  if (owner == nullptr || KindOf(*owner).rolls_out) return {};
  return {owner->deadline_seconds, owner->started_at};
}

void AddLimit(Duration whole, Time due_at, Time now, Timing& timing) {
  timing.limit = std::min(timing.limit.value_or(whole), whole);
  if (due_at + kLongestOverstay >= now && (!IsSet(timing.due_at) || due_at < timing.due_at)) timing.due_at = due_at;
}

bool KeepsOrder(const ClusterQueue& queue) {
  return queue.is_strict() && !queue.orders_by_usage() &&
         std::ranges::all_of(queue.resource_groups,
                             [](const ResourceGroup& group) { return group.flavors.size() == 1; });
}

}  // namespace

bool HasTimeLimit(const Workload& workload, const Snapshot& snapshot) {
  return workload.max_execution_seconds || DeadlineOfOwner(workload, snapshot).seconds;
}

Timing ReadTiming(const Workload& workload, const Snapshot& snapshot) {
  const RunPtr run = snapshot.RunOf(workload);
  Timing timing{.traits = TraitsOfWorkload(workload, run.get(), snapshot),
                .admitted_at = TimeOf(workload, "Admitted"),
                .is_service = run != nullptr && KindOf(*run).rolls_out};
  const auto* queue = snapshot.Find<ClusterQueue>({}, timing.traits.cluster_queue);
  const Time now = snapshot.now();
  const Time began_at = IsSet(timing.admitted_at) ? timing.admitted_at : now;
  if (workload.max_execution_seconds) {
    const Duration left = std::chrono::seconds(
        std::max<std::int64_t>(std::int64_t{*workload.max_execution_seconds} - workload.past_execution_seconds, 0));
    AddLimit(left, began_at + left, now, timing);
  }
  if (const Deadline deadline = DeadlineOfOwner(workload, snapshot); deadline.seconds) {
    const Duration whole = SecondsToDuration(std::max<std::int64_t>(*deadline.seconds, 0));
    AddLimit(whole, std::max(deadline.counted_from, began_at) + whole, now, timing);
  }
  // It holds quota for as long as its admission checks take, and no limit counts that.
  const bool has_checks = queue == nullptr || !queue->admission_checks.empty();
  if (has_checks) timing.limit.reset();
  if (!workload.is_admitted() && (has_checks || workload.holds_quota())) timing.due_at = {};
  timing.may_preempt =
      queue != nullptr && (Allows(queue->preemption.within_queue) || Allows(queue->preemption.reclaim_within_cohort));
  timing.keeps_order =
      queue != nullptr && !timing.may_preempt && KeepsOrder(*queue) &&
      std::ranges::none_of(workload.pod_sets, [](const PodSet& set) { return set.min_count.has_value(); });
  return timing;
}

std::vector<TimedRun> EndedRuns(const Snapshot& snapshot, std::span<const Text> cluster_queues,
                                std::span<const TimedRun> recorded) {
  const std::set<Text> queues(cluster_queues.begin(), cluster_queues.end());
  std::vector<TimedRun> runs;
  std::set<Text> still_there;
  for (const Text& queue : queues) {
    for (const Workload* workload : snapshot.NewestFinishedIn(queue, kMostPastRuns)) {
      const Time admitted_at = TimeOf(*workload, "Admitted");
      const Duration held = TimeOf(*workload, "Finished") - admitted_at;
      const RunPtr run = snapshot.RunOf(*workload);
      if (!IsSet(admitted_at) || held < Duration() || run == nullptr || KindOf(*run).rolls_out) continue;
      runs.push_back({TraitsOfWorkload(*workload, run.get(), snapshot), held, true, run->uid});
      still_there.insert(run->uid);
    }
  }
  std::ranges::copy_if(recorded, std::back_inserter(runs), [&](const TimedRun& run) {
    return queues.contains(run.traits.cluster_queue) && !still_there.contains(run.uid);
  });
  return runs;
}

}  // namespace runlens
