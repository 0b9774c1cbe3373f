#pragma once

#include <functional>
#include <stop_token>

#include "activity/gpus/gpu_use.h"
#include "diagnose/logs/log_reading.h"
#include "model/run.h"
#include "model/verdict.h"

namespace runlens {

class Cluster;

// The end of one container's log, with its telling line. As printed, secrets included.
struct LogExcerpt {
  Text pod;
  Text container;
  std::vector<PrintedLine> lines;
};

struct Explained {
  RunPtr run;  // As it was when the verdict was reached.
  Verdict verdict;
  Time at;
  LogExcerpt log;  // Of the culprit. Empty if no log could be read.
  std::size_t logs_read = 0;
  std::optional<GpuUse> gpu_use;  // Of an active run.
  bool have_gpus_failed = false;  // Their series could not be read.
};

// The whole verdict on a run, with bounded log tails read in parallel where they can sharpen it.
// Blocks on the network, but holds no snapshot while it does.
Explained ExplainRun(Cluster& cluster, const RunPtr& run, const std::stop_token& stop);
// The same, for a person who asks about this one run: it also reads a top owner that the inventory does not list.
// `on_draft` sees the verdict before each round of reads, and must not block.
using OnDraft = std::function<void(const Verdict&)>;
Explained ExplainRunWithOwner(Cluster& cluster, const RunPtr& run, const std::stop_token& stop,
                              const OnDraft& on_draft = {});

// The same, with series that have been read already.
Explained ExplainRunWithGpus(Cluster& cluster, const RunPtr& run, GpuReading gpus, const std::stop_token& stop);

// How far an active run has got, from the tails of a few of its logs. Only for a caller who may read those.
// Blocks on the network. For many runs, a server has Diagnoses::FindProgress.
std::optional<Progress> ProgressOfRun(Cluster& cluster, const RunPtr& run, const std::stop_token& stop);

}  // namespace runlens
