#include "background/failure_diagnoser.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"

namespace runlens {
namespace {

// A crash loop looks healthy now and then. Failing again within this time is still the same failure.
constexpr Duration kRelapseTime = 15min;
constexpr std::size_t kRunsAtOnce = 4;

Time LastExitOf(const Run& run) {
  Time last;
  for (const RunPod& member : run.pods) {
    for (const ContainerStatus& status : member.pod->statuses)
      last = std::max({last, status.state.finished_at, status.previous.finished_at});
  }
  return last;
}

}  // namespace

FailureDiagnoser::FailureDiagnoser(Cluster& cluster, Listener listener)
    : cluster_(&cluster),
      listener_(std::move(listener)),
      worker_([this](const std::stop_token& stop) { Work(stop); }) {}

void FailureDiagnoser::Work(const std::stop_token& stop) {
  Doorbell doorbell;
  const Cluster::Subscription subscription = cluster_->Subscribe([&] { doorbell.Ring(); });
  // Logs are read aside, or a run that fails and is deleted during a slow read would never be seen.
  std::unique_ptr<Reading> reading;
  while (!stop.stop_requested()) {
    if (cluster_->IsSynced()) Look();
    if (reading != nullptr && reading->is_done) Tell(*std::exchange(reading, nullptr), stop);
    if (reading == nullptr && !tasks_.empty()) reading = StartReading(doorbell, stop);
    doorbell.Await(1h, stop);
  }
}

void FailureDiagnoser::Look() {
  const Snapshot snapshot = cluster_->TakeSnapshot();
  Diagnoser diagnoser(snapshot);
  for (const std::string& id : cursor_.Advance(snapshot).ids) {
    if (const RunPtr run = snapshot.FindRunById(id)) Consider(run, diagnoser, snapshot.now());
  }
  is_first_look_ = false;
  if (snapshot.now() >= next_sweep_at_) ForgetThoseGone(snapshot);
}

void FailureDiagnoser::Consider(const RunPtr& run, Diagnoser& diagnoser, Time now) {
  auto known = known_.find(RunKeyOf(*run));
  // A Nomad job can be run again under the same id.
  if (known != known_.end() && known->second.key.final && !run->final && run->uid == run->id) {
    cluster_->diagnoses().Forget(RunKeyOf(*run));
    known_.erase(std::exchange(known, known_.end()));
  }
  if (run->lifecycle != Lifecycle::kFailed) {
    if (known != known_.end() && !IsSet(known->second.recovered_at)) known->second.recovered_at = now;
    return;
  }
  const FailureKey key{diagnoser.Brief(*run).cause, run->final};
  const bool is_new = known == known_.end();
  // Each turn of a crash loop can die of something else. Once it is over, though, its evidence can only go away;
  // unless the news of its end came before that of its pods.
  const Time last_exit_at = LastExitOf(*run);
  const auto has_nothing_new = [&](const Known& told) {
    if (!told.key.final) return told.key == key && told.last_exit_at >= last_exit_at;
    const bool lacked_evidence = told.key.plain_cause == Cause::kUnknown || !IsSet(told.last_exit_at);
    return !lacked_evidence || key.plain_cause == Cause::kUnknown ||
           (told.last_exit_at >= last_exit_at && told.key.plain_cause != Cause::kUnknown);
  };
  const bool is_told = !is_new && has_nothing_new(known->second);
  known_[RunKeyOf(*run)] = {run->id, is_told ? known->second.key : key, last_exit_at, {}};
  if (is_told) return;
  // A run waits at most once, so a slow log store cannot make the tasks pile up.
  const auto waiting =
      is_first_look_ ? tasks_.end()
                     : std::ranges::find(tasks_, RunKeyOf(*run), [](const Task& task) { return RunKeyOf(*task.run); });
  if (waiting == tasks_.end()) {
    tasks_.push_back({run, key, is_new, is_first_look_});
  } else {
    *waiting = {run, key, waiting->is_new, waiting->predates_start};
  }
}

void FailureDiagnoser::ForgetThoseGone(const Snapshot& snapshot) {
  next_sweep_at_ = snapshot.now() + 1min;
  std::erase_if(known_, [&](const auto& entry) {
    const auto& [key, known] = entry;
    const RunPtr run = snapshot.FindRunById(known.run_id);
    const bool is_over = run == nullptr || RunKeyOf(*run) != key ||
                         (IsSet(known.recovered_at) && known.recovered_at + kRelapseTime < snapshot.now());
    if (is_over) cluster_->diagnoses().Forget(key);
    return is_over;
  });
}

std::unique_ptr<FailureDiagnoser::Reading> FailureDiagnoser::StartReading(Doorbell& done, const std::stop_token& stop) {
  // Fresh failures first: their pods may be about to go, and the backlog from the start can be long.
  std::ranges::stable_partition(tasks_, [](const Task& task) { return !task.predates_start; });
  const std::size_t count = std::min(tasks_.size(), kRunsAtOnce);
  const auto rest = tasks_.begin() + static_cast<std::ptrdiff_t>(count);
  auto reading = std::make_unique<Reading>();
  reading->tasks.assign(tasks_.begin(), rest);
  reading->results.resize(count);
  tasks_.erase(tasks_.begin(), rest);
  reading->thread = std::jthread([this, &own = *reading, &done, stop, count] {
    ForEachInParallel(count, count,
                      [&](std::size_t i) { own.results[i] = ExplainRun(*cluster_, own.tasks[i].run, stop); });
    own.is_done = true;
    done.Ring();
  });
  return reading;
}

void FailureDiagnoser::Tell(Reading& reading, const std::stop_token& stop) {
  for (std::size_t i = 0; i < reading.tasks.size() && !stop.stop_requested(); ++i) {
    const Task& task = reading.tasks[i];
    // Nothing would forget the verdict of a run that has been forgotten already.
    if (known_.contains(RunKeyOf(*task.run)))
      cluster_->diagnoses().Store(*task.run, task.key, reading.results[i].verdict);
    listener_({std::move(reading.results[i]), task.is_new, task.predates_start});
  }
}

}  // namespace runlens
