// Replays jobs through Kueue's scheduler, and forecasts the start of some from what was known as each was submitted.
// bench/suites/starts.py writes its input, and scores its output.
//
// In:  "queue NAME GPUS STRATEGY COHORT" for each queue, with "-" for no cohort; then, in order of submission,
//      "job QUEUE SUBMITTED_AT SECONDS GPUS IS_ASKED".
// Out: "WAIT EARLIEST LIKELY LATEST" for each job, in seconds from its submission, and with -1 where there is none.

#include <fmt/core.h>

#include <deque>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "forecast/by_history.h"

namespace runlens {
namespace {

constexpr std::string_view kGpu = "nvidia.com/gpu";

struct Job : Workload {
  RunTraits traits;
  Duration lasts{};
  bool is_asked = false;
  Time started_at;
  std::optional<ExpectedStart> expected;
};

class Replay {
 public:
  void ReadQueue(std::istream& in) {
    std::string name;
    std::string strategy;
    std::string cohort;
    Amount gpus = 0;
    in >> name >> gpus >> strategy >> cohort;
    ClusterQueue& queue = cluster_queues_.emplace_back();
    LocalQueue& local = local_queues_.emplace_back();
    queue.name = local.name = local.ns = local.cluster_queue = name;
    queue.strategy = strategy;
    queue.cohort = cohort == "-" ? "" : cohort;
    queue.namespace_selector.emplace();
    queue.resource_groups = {{{kGpu}, {{"gpu", {{kGpu, gpus}}}}}};
    system_.cluster_queues.push_back(&queue);
    system_.local_queues.push_back(&local);
  }

  void ReadJob(std::istream& in) {
    std::string queue;
    std::int64_t submitted_at = 0;
    std::int64_t seconds = 0;
    std::int32_t gpus = 0;
    Job& job = jobs_.emplace_back();
    in >> queue >> submitted_at >> seconds >> gpus >> job.is_asked;
    job.name = job.uid = fmt::format("{:08}", jobs_.size());
    job.ns = job.local_queue = queue;
    job.created_at = FromUnixSeconds(submitted_at);
    job.pod_sets = {{.name = "main", .count = gpus, .spec = one_gpu_}};
    job.traits = {.cluster_queue = job.ns, .ns = job.ns, .gpus = gpus, .submitted_at = job.created_at};
    job.lasts = std::chrono::seconds(seconds);
  }

  void Run() {
    Simulator cluster(system_);
    for (auto next = jobs_.begin(); next != jobs_.end() || !ends_.empty();) {
      const bool arrives = next != jobs_.end() && (ends_.empty() || next->created_at < ends_.begin()->first);
      cluster.AdvanceTo(arrives ? next->created_at : ends_.begin()->first);
      if (arrives) {
        cluster.Submit(*next);
      } else {
        End(*ends_.extract(ends_.begin()).mapped(), cluster);
      }
      for (const Decision& decision : cluster.Schedule()) {
        Job& job = JobOf(*decision.workload);
        job.started_at = cluster.now();
        ends_.emplace(job.started_at + job.lasts, &job);
      }
      if (!arrives) continue;
      if (next->is_asked && !IsSet(next->started_at)) next->expected = Forecast(*next, cluster);
      ++next;
    }
  }

  void Print() const {
    for (const Job& job : jobs_) {
      const auto wait = [&](Time until) { return IsSet(until) ? (until - job.created_at) / 1s : -1; };
      const ExpectedStart start = job.expected.value_or(ExpectedStart());
      fmt::print("{} {} {} {}\n", wait(job.started_at), wait(start.earliest), wait(start.likely), wait(start.latest));
    }
  }

 private:
  Job& JobOf(const Workload& workload) { return jobs_[std::stoul(workload.uid.str()) - 1]; }

  // As much is remembered as runlens would read of a history.
  void End(const Job& job, Simulator& cluster) {
    cluster.End(job);
    std::map<Text, TimedRun>& past = ended_[job.ns];
    past[job.uid] = {job.traits, job.lasts};
    if (past.size() > PastRunsOfEach(cluster_queues_.size())) past.erase(past.begin());
  }

  // On a simulator of its own, which has only the jobs that exist, and cannot know how long they last.
  std::optional<ExpectedStart> Forecast(const Job& job, const Simulator& cluster) {
    system_.now = cluster.now();
    Simulator known(system_);
    for (const std::vector<const Workload*>& present : {cluster.Holders(), cluster.Pending()}) {
      for (const Workload* workload : present) known.Submit(*workload);
      known.Schedule();
    }
    std::vector<TimedRun> ended;
    for (const auto& [queue, past] : ended_) {
      for (const auto& [uid, run] : past) ended.push_back(run);
    }
    const auto timing_of = [&](const Workload& one) {
      return Timing{.traits = JobOf(one).traits,
                    .admitted_at = JobOf(one).started_at,
                    .keeps_order = cluster_queues_.front().is_strict()};
    };
    Timings timings(known, timing_of, std::move(ended));
    const Workload* const wanted[] = {&job};
    return StartsByHistory(known, timings, wanted).front();
  }

  PodSpecPtr one_gpu_ = std::make_shared<PodSpec>(PodSpec{.requests = {{kGpu, 1}}});
  std::deque<ClusterQueue> cluster_queues_;
  std::deque<LocalQueue> local_queues_;
  KueueSettings settings_;
  QueueSystem system_{.settings = &settings_};
  std::deque<Job> jobs_;
  std::multimap<Time, const Job*> ends_;
  std::map<Text, std::map<Text, TimedRun>> ended_;  // By queue and UID, which is in order of submission.
};

}  // namespace
}  // namespace runlens

int main() {
  runlens::Replay replay;
  for (std::string word; std::cin >> word;) word == "queue" ? replay.ReadQueue(std::cin) : replay.ReadJob(std::cin);
  replay.Run();
  replay.Print();
}
