#include "cluster/survey_activity.h"

#include <algorithm>
#include <utility>

#include "activity/gpus/standstill.h"
#include "base/parallel.h"
#include "base/time_limit.h"
#include "cluster/cluster.h"
#include "cluster/explain.h"
#include "cluster/read_gpus.h"
#include "diagnose/gpus/gpu_trouble.h"

namespace runlens {
namespace {

constexpr std::size_t kRunsHeardAtOnce = 8;
constexpr Duration kPatienceWithLogs = 10s;

// Returns those that the series alone have spoken for.
std::vector<SurveyedRun*> JudgeWithoutLogs(Cluster& cluster, std::vector<SurveyedRun>& runs) {
  std::vector<SurveyedRun*> unheard;
  const Diagnoses& diagnoses = cluster.diagnoses();
  const Snapshot snapshot = cluster.TakeSnapshot();
  for (SurveyedRun& each : runs) {
    const Run& run = *each.run;
    if (run.lifecycle != Lifecycle::kActive) continue;
    if (diagnoses.WasChecked(run)) {
      each.verdict = diagnoses.FindActive(run).value_or(Verdict());
      each.verdict->progress = diagnoses.FindProgress(run);
    } else {
      each.verdict = ExplainGpuTrouble(run, each.devices, cluster.activity_limits(), snapshot);
      unheard.push_back(&each);
    }
  }
  return unheard;
}

// Returns why the logs of some could not be read. Empty if all could.
std::string HearRuns(Cluster& cluster, const std::vector<SurveyedRun*>& runs,
                     const std::vector<const std::vector<GpuDevice>*>& devices, const std::stop_token& stop) {
  TimeLimit limit(stop);
  limit.EndAfter(kPatienceWithLogs);
  std::vector<std::string> errors(runs.size());
  ForEachInParallel(runs.size(), kRunsHeardAtOnce, [&](std::size_t i) {
    Verdict verdict = ExplainRunWithGpus(cluster, runs[i]->run, {.devices = *devices[i]}, limit.token()).verdict;
    if (limit.token().stop_requested()) {
      errors[i] = "its logs took too long to read";
      return;
    }
    if (!verdict.errors.empty()) errors[i] = verdict.errors.front();
    runs[i]->verdict = std::move(verdict);
  });
  const auto first = std::ranges::find_if_not(errors, &std::string::empty);
  if (first == errors.end()) return "";
  const auto others = std::ssize(errors) - std::ranges::count(errors, "") - 1;
  return fmt::format("{}{}: {}", runs[first - errors.begin()]->run->id,
                     others > 0 ? fmt::format(" and {} more", others) : "", *first);
}

// Only the power that its GPUs drew earlier tells whether a silent run works or waits.
void ConfirmHangs(Cluster& cluster, std::vector<SurveyedRun*> heard, Time now, const std::stop_token& stop) {
  std::erase_if(heard, [&](const SurveyedRun* each) {
    const bool is_hung = each->verdict && each->verdict->cause == Cause::kHung;
    return each->devices.empty() || !(is_hung || MayBeSpinning(each->devices, now));
  });
  std::vector<RunPtr> runs;
  for (const SurveyedRun* each : heard) runs.push_back(each->run);
  const GpusOfRuns whole = ReadGpus(cluster, runs, GpuDetail::kWhole, stop);
  if (runs.empty() || !whole.errors.empty()) return;
  std::vector<const std::vector<GpuDevice>*> devices;
  for (const std::vector<GpuDevice>& of_run : whole.devices) devices.push_back(&of_run);
  HearRuns(cluster, heard, devices, stop);
}

}  // namespace

ActivitySurvey SurveyRuns(Cluster& cluster, const std::vector<RunPtr>& runs, std::size_t most_heard,
                          const std::stop_token& stop) {
  GpusOfRuns read = ReadGpus(cluster, runs, GpuDetail::kRow, stop);
  ActivitySurvey survey{.errors = std::move(read.errors), .no_gpu_source = std::move(read.no_source), .at = read.at};
  for (std::size_t i = 0; i < runs.size(); ++i) survey.runs.push_back({runs[i], std::move(read.devices[i])});

  std::vector<SurveyedRun*> heard = JudgeWithoutLogs(cluster, survey.runs);
  if (heard.size() > most_heard) {
    std::ranges::stable_sort(heard, std::greater(), [](const SurveyedRun* each) { return each->run->gpus_held; });
    std::ranges::stable_partition(
        heard, [&](const SurveyedRun* each) { return each->verdict || LooksStill(each->devices, survey.at); });
    survey.errors.push_back(
        fmt::format("the logs of {} active runs were not read, so their progress and hangs do not show; choose fewer "
                    "runs, or raise --read-logs",
                    heard.size() - most_heard));
    heard.resize(most_heard);
  }
  std::vector<const std::vector<GpuDevice>*> devices;
  for (const SurveyedRun* each : heard) devices.push_back(&each->devices);
  if (std::string error = HearRuns(cluster, heard, devices, stop); !error.empty())
    survey.errors.push_back(std::move(error));
  ConfirmHangs(cluster, std::move(heard), survey.at, stop);
  return survey;
}

ActivitySurvey SurveyRun(Cluster& cluster, const RunPtr& run, const std::stop_token& stop) {
  GpuReading gpus = ReadGpusOfRun(cluster, run, stop);
  ActivitySurvey survey{
      .errors = std::move(gpus.errors), .no_gpu_source = std::move(gpus.no_source), .at = cluster.Now()};
  SurveyedRun& surveyed = survey.runs.emplace_back(SurveyedRun{run, std::move(gpus.devices)});
  if (run->lifecycle != Lifecycle::kActive) return survey;
  surveyed.verdict = ExplainRunWithGpus(cluster, run, {.devices = surveyed.devices}, stop).verdict;
  survey.errors.insert(survey.errors.end(), surveyed.verdict->errors.begin(), surveyed.verdict->errors.end());
  return survey;
}

}  // namespace runlens
