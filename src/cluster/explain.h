#pragma once

#include <stop_token>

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
};

// The whole verdict on a run, with bounded log tails read in parallel where they can sharpen it.
// Blocks on the network, but holds no snapshot while it does.
Explained ExplainRun(Cluster& cluster, const RunPtr& run, const std::stop_token& stop);

}  // namespace runlens
