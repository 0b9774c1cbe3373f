#include "operations/runs/expected_start.h"
#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include "base/parallel.h"
#include "cluster/explain.h"
#include "cluster/read_runs.h"
#include "diagnose/progress.h"
#include "diagnose/run_activity.h"
#include "history/store/store.h"
#include "history/store/timed_runs.h"
#include "operations/reply.h"
#include "operations/services.h"
#include "queues/queue_order.h"

namespace runlens {

namespace {

std::vector<const Workload*> PendingOf(const Run& run) {
  std::vector<const Workload*> pending;
  for (const WorkloadPtr& workload : run.workloads) {
    if (run.lifecycle == Lifecycle::kWaiting && workload->is_pending()) pending.push_back(workload.get());
  }
  pending.resize(std::min(pending.size(), kMostStartsAtOnce));
  return pending;
}

std::vector<TimedRun> ReadRecordedTimes(Services& services, std::span<const Text> cluster_queues) {
  std::set<Text> busy;
  {
    const Snapshot snapshot = services.cluster.TakeSnapshot();
    QueueOrder order(snapshot);
    for (const Text& named : cluster_queues) {
      for (const Text& queue : QueuesAround(named, snapshot)) {
        if (queue == named || !snapshot.QuotaHolders(queue).empty() || order.CountPending(queue) > 0)
          busy.insert(queue);
      }
    }
  }
  const std::shared_ptr<HistoryStore> store = busy.empty() ? nullptr : services.history.FindIfWell();
  std::vector<TimedRun> all;
  if (store == nullptr) return all;
  const std::size_t each = PastRunsOfEach(busy.size());
  for (const Text& queue : busy) {
    const auto runs = services.recorded_times.Get(fmt::format("{} {}", queue, each), [&] {
      std::vector<TimedRun> loaded;
      const auto load = [&](Database& database) {
        return LoadTimedRuns(database, queue, each).map([&](std::vector<TimedRun> found) {
          loaded = std::move(found);
        });
      };
      return store->Read(load, kPatienceOfLiveAnswers).map([&] { return std::move(loaded); });
    });
    if (!runs) return {};
    all.insert(all.end(), runs->begin(), runs->end());
  }
  return all;
}

// A Job with more completions to go starts its count again in its next pods.
bool EndsWithItsSteps(const Run& run) {
  const auto has_more_to_go = [&](const OwnerPtr& owner) {
    return owner->completions.value_or(0) - owner->succeeded > CountPresent(run);
  };
  return run.workloads.size() == 1 && !RunsForEver(run) && std::ranges::none_of(run.owners, has_more_to_go);
}

// A command reads the logs of the largest few holders. A server checks them all in turn, so that however often it is
// asked, that costs the kubelets nothing.
std::map<Text, Time> ReadEndsByProgress(Cluster& cluster, std::span<const Text> cluster_queues,
                                        const std::stop_token& stop) {
  constexpr std::size_t kMostRunsRead = 12;
  constexpr Duration kFarthestEnd = std::chrono::years(1);
  std::map<Text, Time> ends;
  const auto note = [&, farthest = cluster.Now() + kFarthestEnd](const Run& run,
                                                                 const std::optional<Progress>& progress) {
    if (progress && IsSet(progress->expected_end) && progress->expected_end < farthest)
      ends[run.workloads.front()->uid] = progress->expected_end;
  };
  const bool reads_logs = !cluster.IsWatching() || cluster.IsRecorded();
  std::vector<RunPtr> unread;
  {
    const Snapshot snapshot = cluster.TakeSnapshot();
    std::set<Text> queues;
    for (const Text& named : cluster_queues)
      std::ranges::copy(QueuesAround(named, snapshot), std::inserter(queues, queues.end()));
    for (const Text& queue : queues) {
      if (!reads_logs && !cluster.diagnoses().KnowsAnEndIn(queue)) continue;
      for (const QueueEntry& holder : snapshot.QuotaHolders(queue)) {
        RunPtr run = snapshot.RunOf(*holder.workload);
        if (run == nullptr || run->lifecycle != Lifecycle::kActive || !EndsWithItsSteps(*run)) continue;
        if (cluster.diagnoses().WasChecked(*run)) {
          note(*run, cluster.diagnoses().FindProgress(*run));
        } else if (reads_logs) {
          unread.push_back(std::move(run));
        }
      }
    }
  }
  std::ranges::stable_sort(unread, std::greater(), [](const RunPtr& run) { return run->gpus_held; });
  std::vector<std::optional<Progress>> found(std::min(unread.size(), kMostRunsRead));
  ForEachInParallel(found.size(), kMostRunsRead,
                    [&](std::size_t i) { found[i] = ProgressOfRun(cluster, unread[i], stop); });
  for (std::size_t i = 0; i < found.size(); ++i) note(*unread[i], found[i]);
  return ends;
}

}  // namespace

Clues ReadClues(Services& services, std::span<const Text> cluster_queues, const std::stop_token& stop) {
  return {ReadRecordedTimes(services, cluster_queues), ReadEndsByProgress(services.cluster, cluster_queues, stop)};
}

std::optional<ShownStart> ShowStart(const std::optional<ExpectedStart>& start, const Snapshot& snapshot) {
  if (!start) return std::nullopt;
  const Object* after = start->after.empty() ? nullptr : snapshot.FindByUid(start->after);
  const RunPtr run = after == nullptr ? nullptr : snapshot.RunOf(*after);
  return ShownStart{*start, run == nullptr ? "" : run->id};
}

std::optional<ShownStart> ExpectStartOfRun(Services& services, const RunPtr& run, const Visibility& visibility,
                                           const std::stop_token& stop) {
  if (PendingOf(*run).empty()) return std::nullopt;
  const Text queues[] = {QueueOrder(services.cluster.TakeSnapshot()).ClusterQueueOf(*PendingOf(*run).front())};
  ReadWhatExplains(services.cluster, run, stop);
  const Clues clues = ReadClues(services, queues, stop);
  const Snapshot snapshot = services.cluster.TakeSnapshot(visibility);
  // A run with several Workloads starts with the first of them.
  std::optional<ExpectedStart> first;
  for (const auto& start : ExpectStarts(queues[0], snapshot.Whole(), clues, PendingOf(*Refreshed(run, snapshot)))) {
    if (start && (!first || start->latest < first->latest)) first = start;
  }
  return ShowStart(first, snapshot);
}

void WriteExpectedStart(JsonWriter& json, const std::optional<ShownStart>& shown) {
  json.Key("expected_start");
  if (!shown) {
    json.Null();
    return;
  }
  json.BeginObject();
  WriteUnixTime(json, "earliest", shown->start.earliest);
  WriteUnixTime(json, "likely", shown->start.likely);
  WriteUnixTime(json, "latest", shown->start.latest);
  json.Field("basis", kStartBases[static_cast<std::size_t>(shown->start.basis)]);
  json.FieldOrNull("after", shown->after).EndObject();
}

}  // namespace runlens
