#include "forecast/forecast.h"
#include <algorithm>
#include <numeric>
#include <set>
#include "forecast/by_history.h"
#include "forecast/by_limits.h"
#include "forecast/future.h"
#include "forecast/live_timings.h"
#include "queues/queue_order.h"
#include "queues/quota_tree.h"

namespace runlens {

namespace {

using Starts = std::vector<std::optional<ExpectedStart>>;

// In a cohort tree, holding quota or waiting for it.
constexpr std::size_t kMostWorkloads = 10'000;

bool CannotBePlaced(const Prospect& prospect) {
  using Outcome = Placement::Outcome;
  return prospect.placement && prospect.placement->outcome != Outcome::kPlaced &&
         prospect.placement->outcome != Outcome::kUnknown;
}

// Whether it waits for nothing but others to end, and all of those are known.
bool WaitsOnlyForQuota(const Workload& workload, const Trial& trial, const Snapshot& snapshot) {
  const Standing standing = trial.simulator().StandingOf(workload);
  if (standing.state != Standing::State::kShortOfQuota && standing.state != Standing::State::kBehindHead) return false;
  const auto* queue = snapshot.Find<ClusterQueue>({}, standing.cluster_queue);
  const auto matters = [](const Doubt& doubt) {
    return doubt.is_decisive || doubt.about == Doubt::About::kRivals || doubt.about == Doubt::About::kQueues;
  };
  return queue != nullptr && queue->admission_checks.empty() && std::ranges::none_of(standing.doubts, matters) &&
         snapshot.IsComplete(Kind::kWorkload, workload.ns);
}

// Quota can be more than the nodes have room for. Admission is then no start.
void DropThoseWithoutNodes(Trial trial, const Simulator& simulator, Timings& timings,
                           std::span<const Workload* const> wanted, Starts& starts) {
  const PlayedFuture usual = Play(simulator, UsualFuture(timings, simulator.now()), wanted);
  std::vector<std::size_t> order(wanted.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return usual.starts[i].ends_before; });
  std::size_t ended = 0;
  for (const std::size_t i : order) {
    if (!starts[i]) continue;
    const std::size_t ends = usual.starts[i].ends_before;
    if (ends > ended) trial.End(std::span(usual.ends).subspan(ended, ends - ended));
    ended = ends;
    if (CannotBePlaced(trial.ProspectOf(*wanted[i]))) starts[i].reset();
  }
}

// A trial can have other cohort trees too, whose events would only use up the budget.
Simulator WithOnly(std::span<const Text> queues, Simulator simulator, const Snapshot& snapshot) {
  const std::set<Text> kept(queues.begin(), queues.end());
  const QueueOrder order(snapshot);
  for (const std::vector<const Workload*>& present : {simulator.Pending(), simulator.Holders()}) {
    for (const Workload* workload : present) {
      if (!kept.contains(order.ClusterQueueOf(*workload))) simulator.End(*workload);
    }
  }
  return simulator;
}

Starts ExpectStartsAfter(std::vector<TimedRun> ended, const Clues& clues, std::span<const Text> queues,
                         const Trial& trial, const Snapshot& snapshot, std::span<const Workload* const> wanted) {
  std::vector<const Workload*> waiting;
  std::ranges::copy_if(wanted, std::back_inserter(waiting),
                       [&](const Workload* workload) { return WaitsOnlyForQuota(*workload, trial, snapshot); });
  Starts starts(wanted.size());
  if (waiting.empty()) return starts;
  const Simulator simulator = WithOnly(queues, trial.simulator(), snapshot);
  const auto timing_of = [&](const Workload& workload) {
    Timing timing = ReadTiming(workload, snapshot);
    const auto end = clues.ends.find(workload.uid);
    if (end != clues.ends.end() && end->second > snapshot.now()) timing.expected_end = end->second;
    return timing;
  };
  Timings timings(simulator, timing_of, std::move(ended));
  const auto is_known = [](const auto& start) { return start.has_value(); };
  Starts found = StartsByHistory(simulator, timings, waiting);
  if (!std::ranges::all_of(found, is_known)) {
    const Starts bounds = StartsByLimits(simulator, timings, waiting);
    for (std::size_t i = 0; i < found.size(); ++i) found[i] = found[i] ? found[i] : bounds[i];
  }
  if (std::ranges::any_of(found, is_known)) DropThoseWithoutNodes(trial, simulator, timings, waiting, found);
  for (std::size_t i = 0, next = 0; next < waiting.size(); ++i) {
    if (wanted[i] == waiting[next]) starts[i] = found[next++];
  }
  return starts;
}

bool HasAnEndInSight(std::span<const Text> queues, const Snapshot& snapshot, const Clues& clues) {
  const auto has_a_limit = [&](const Text& queue) {
    return snapshot.HasTimeLimitsIn(queue) &&
           std::ranges::any_of(snapshot.QuotaHolders(queue), [&](const QueueEntry& holder) {
             return HasTimeLimit(*holder.workload, snapshot) && IsSet(ReadTiming(*holder.workload, snapshot).due_at);
           });
  };
  return !clues.ends.empty() || std::ranges::any_of(queues, has_a_limit);
}

bool IsTooLarge(std::span<const Text> queues, const Snapshot& snapshot) {
  QueueOrder order(snapshot);
  std::size_t workloads = 0;
  for (const Text& queue : queues) workloads += snapshot.QuotaHolders(queue).size() + order.CountPending(queue);
  return workloads > kMostWorkloads;
}

}  // namespace

std::vector<Text> QueuesAround(const Text& cluster_queue, const Snapshot& snapshot) {
  QuotaTree tree(snapshot);
  std::vector<Text> names;
  if (const QuotaNode* node = tree.FindQueue(cluster_queue)) {
    for (const QuotaNode* queue : node->root().Queues()) names.push_back(queue->name());
  }
  return names;
}

Starts ExpectStarts(const Trial& trial, const Snapshot& snapshot, const Clues& clues,
                    std::span<const Workload* const> wanted) {
  if (wanted.empty()) return {};
  const std::vector<Text> queues = QueuesAround(QueueOrder(snapshot).ClusterQueueOf(*wanted.front()), snapshot);
  if (IsTooLarge(queues, snapshot)) return Starts(wanted.size());
  return ExpectStartsAfter(EndedRuns(snapshot, queues, clues.recorded), clues, queues, trial, snapshot, wanted);
}

Starts ExpectStarts(const Text& cluster_queue, const Snapshot& snapshot, const Clues& clues,
                    std::span<const Workload* const> wanted) {
  const std::vector<Text> queues = QueuesAround(cluster_queue, snapshot);
  if (wanted.empty() || IsTooLarge(queues, snapshot)) return Starts(wanted.size());
  std::vector<TimedRun> ended = EndedRuns(snapshot, queues, clues.recorded);
  if (ended.empty() && !HasAnEndInSight(queues, snapshot, clues)) return Starts(wanted.size());
  return ExpectStartsAfter(std::move(ended), clues, queues, Trial(snapshot, queues), snapshot, wanted);
}

}  // namespace runlens
