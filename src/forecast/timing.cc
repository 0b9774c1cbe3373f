#include "forecast/timing.h"
#include <absl/hash/hash.h>
#include <algorithm>
#include <set>
#include <tuple>

namespace runlens {

namespace {

// A limit beyond this is as good as none, and sums of such limits would overflow.
constexpr Duration kFarthestLimit = std::chrono::years(1);

// A step is about the work of finding that one Workload does not fit. After each event Kueue tries one of each shape.
constexpr std::size_t kStepsPerFuture = 64'000;
constexpr std::size_t kStepsOfAnyEvent = 8;
constexpr std::size_t kWorkloadsPerStep = 500;
constexpr std::size_t kVictimsPerStep = 8;

std::size_t HashOfRequests(const Workload& workload) {
  std::size_t hash = 0;
  for (const PodSet& set : workload.pod_sets) {
    hash = absl::HashOf(hash, set.name, set.count);
    for (const auto& request : set.spec->requests) hash = absl::HashOf(hash, request);
    for (const auto& label : set.spec->node_selector) hash = absl::HashOf(hash, label);
  }
  return hash;
}

}  // namespace

Timings::Timings(const Simulator& simulator, const Source& source, std::vector<TimedRun> ended)
    : now_(simulator.now()), history_(WithPresent(simulator, source, std::move(ended))) {
  const std::size_t holders = simulator.Holders().size();
  std::set<std::tuple<Text, std::int32_t, std::size_t>> shapes;
  std::size_t steps = kStepsOfAnyEvent + (entries_.size() / kWorkloadsPerStep);
  for (const Workload* workload : simulator.Pending()) {
    const Timing& timing = Of(*workload);
    if (shapes.emplace(timing.traits.cluster_queue, workload->priority, HashOfRequests(*workload)).second)
      steps += 1 + (timing.may_preempt ? holders / kVictimsPerStep : 0);
  }
  most_events_ = kStepsPerFuture / steps;
}

std::vector<TimedRun> Timings::WithPresent(const Simulator& simulator, const Source& source,
                                           std::vector<TimedRun> runs) {
  for (const std::vector<const Workload*>& present : {simulator.Holders(), simulator.Pending()}) {
    for (const Workload* workload : present) {
      const Timing& timing = entries_[workload].timing = source(*workload);
      const Duration held = IsSet(timing.admitted_at) ? now_ - timing.admitted_at : Duration();
      if (!timing.is_service) runs.push_back({timing.traits, held, false});
    }
  }
  return runs;
}

Time Timings::DueAt(const Workload& workload, Time admitted_at) {
  const Timing& timing = Of(workload);
  Time due_at = timing.due_at;
  if (IsSet(admitted_at)) due_at = timing.limit ? admitted_at + *timing.limit : Time();
  return IsSet(due_at) && due_at - now_ <= kFarthestLimit ? std::max(due_at, now_) : kNoTime;
}

const TimeLeft& Timings::TimeLeftOf(const Workload& workload, Time admitted_at) {
  Entry& entry = entries_[&workload];
  const bool is_under_way = !IsSet(admitted_at) && IsSet(entry.timing.admitted_at);
  std::optional<TimeLeft>& left = is_under_way ? entry.from_now : entry.from_admission;
  if (!left) {
    const Duration age = is_under_way ? std::max(now_ - entry.timing.admitted_at, Duration()) : Duration();
    left = history_.Of(entry.timing.traits, age);
  }
  return *left;
}

}  // namespace runlens
