#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "model/gpu_series.h"
#include "model/run.h"
#include "model/verdict.h"

namespace runlens {

class Cluster;

struct SurveyedRun {
  RunPtr run;
  std::vector<GpuDevice> devices;
  // Of an active run: at least its cause, reason and progress. Not redacted.
  std::optional<Verdict> verdict;
};

struct ActivitySurvey {
  std::vector<SurveyedRun> runs;
  std::vector<std::string> errors;
  std::string no_gpu_source;
  Time at;
};

// How `runs` get on, at a cost that does not grow with their number: the series of all, and the logs of the
// `most_heard` that are likeliest to be stuck, of those that a server has not checked already. Blocks on the network.
ActivitySurvey SurveyRuns(Cluster& cluster, const std::vector<RunPtr>& runs, std::size_t most_heard,
                          const std::stop_token& stop);
// The same for one run, in full detail and afresh.
ActivitySurvey SurveyRun(Cluster& cluster, const RunPtr& run, const std::stop_token& stop);

}  // namespace runlens
