#include "background/activity_checker.h"
#include <algorithm>
#include <utility>
#include "base/parallel.h"
#include "diagnose/run_activity.h"
#include "logs/store.h"

namespace runlens {

namespace {

constexpr Duration kBetweenChecks = 3min;
constexpr Duration kBetweenChecksOfTrouble = 1min;
constexpr Duration kRestForEachLog = 200ms;
constexpr Duration kRestForEachRationedLog = 12s;  // A twelfth of the 60 reads a minute that a Google project has.
constexpr Duration kLongestRest = 10s;
constexpr std::size_t kChecksAtOnce = 4;
constexpr std::size_t kChecksInOneLook = 64;

Duration ShortestLimit(const ActivityLimits& limits) {
  return std::min(limits.stall_after.value_or(1h), limits.idle_after);
}

// A server without GPUs has no steps and wastes little, and a cluster can have thousands.
bool IsWorthChecking(const Run& run) {
  return run.lifecycle == Lifecycle::kActive && !run.is_background && (run.gpus_held > 0 || !RunsForEver(run));
}

}  // namespace

ActivityChecker::ActivityChecker(Cluster& cluster, Listener listener)
    : cluster_(&cluster),
      listener_(std::move(listener)),
      worker_([this](const std::stop_token& stop) { Work(stop); }) {}

void ActivityChecker::Work(const std::stop_token& stop) {
  while (!cluster_->IsSynced() && SleepFor(20ms, stop)) {
  }
  const auto is_rationed = [&] {
    const std::shared_ptr<const LogStore>& store = cluster_->LogsOf(System::kKubernetes);
    return store != nullptr && store->IsRationed();
  };
  // A server that keeps restarting must not use up the quota either.
  if (is_rationed()) SleepFor(kRestForEachRationedLog, stop);
  while (!stop.stop_requested()) {
    const std::vector<RunPtr> due = FindDue();
    for (std::size_t i = 0; i < due.size() && !stop.stop_requested(); i += kChecksAtOnce) {
      const std::size_t logs_read = Check(std::span(due).subspan(i, std::min(kChecksAtOnce, due.size() - i)), stop);
      const Duration each = is_rationed() ? kRestForEachRationedLog : cluster_->IsRecorded() ? 0s : kRestForEachLog;
      SleepFor(each * std::max<std::int64_t>(std::int64_t(logs_read), 1), stop);
    }
    const Duration rest = std::clamp<Duration>(ShortestLimit(cluster_->activity_limits()) / 4, 1s, kLongestRest);
    if (due.size() < kChecksInOneLook) SleepFor(rest, stop);
  }
}

std::vector<RunPtr> ActivityChecker::FindDue() {
  std::vector<std::pair<Time, RunPtr>> due;
  std::map<RunKey, Time> gone = std::exchange(due_at_, {});
  {
    const Snapshot snapshot = cluster_->TakeSnapshot();
    snapshot.ForEachRun([&](const RunPtr& run) {
      if (!IsWorthChecking(*run)) return true;
      auto known = gone.extract(RunKeyOf(*run));
      // A new run takes its turn after those that are overdue, so that a stream of short ones cannot starve them.
      const Time at =
          known ? due_at_.insert(std::move(known)).position->second : (due_at_[RunKeyOf(*run)] = snapshot.now());
      if (at <= snapshot.now()) due.emplace_back(at, run);
      return true;
    });
  }
  for (const auto& [key, at] : gone) cluster_->diagnoses().ForgetActive(key);
  // Of equals, the one that holds the most GPUs.
  std::ranges::sort(due, {}, [](const auto& entry) { return std::pair(entry.first, -entry.second->gpus_held); });
  std::vector<RunPtr> runs;
  for (auto& [at, run] : std::span(due).first(std::min(due.size(), kChecksInOneLook))) runs.push_back(std::move(run));
  return runs;
}

std::size_t ActivityChecker::Check(std::span<const RunPtr> runs, const std::stop_token& stop) {
  std::vector<Explained> results(runs.size());
  ForEachInParallel(runs.size(), runs.size(),
                    [&](std::size_t i) { results[i] = ExplainRun(*cluster_, runs[i], stop); });
  std::size_t logs_read = 0;
  for (std::size_t i = 0; i < runs.size() && !stop.stop_requested(); ++i) {
    const Explained& result = results[i];
    const bool is_well = result.verdict.cause == Cause::kNone;
    const Duration usual = is_well ? kBetweenChecks : kBetweenChecksOfTrouble;
    due_at_[RunKeyOf(*runs[i])] =
        result.at + std::clamp<Duration>(ShortestLimit(cluster_->activity_limits()) / 2, 1s, usual);
    logs_read += result.logs_read;
    // What could not be read is no sign that a run has recovered.
    const Cause earlier = cluster_->diagnoses().FindActive(*result.run).value_or(Verdict()).cause;
    const bool was_of_gpus = earlier == Cause::kGpusIdle || earlier == Cause::kStraggler;
    const bool is_unsure =
        is_well && (was_of_gpus ? result.have_gpus_failed : !result.verdict.errors.empty() && !result.verdict.progress);
    if (result.run->lifecycle != Lifecycle::kActive || is_unsure) continue;
    if (cluster_->diagnoses().StoreActive(*result.run, result.verdict, result.gpu_use)) listener_(result);
  }
  return logs_read;
}

}  // namespace runlens
