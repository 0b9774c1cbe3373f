#pragma once

#include <stop_token>

#include "base/json_writer.h"
#include "model/run.h"
#include "model/verdict.h"

namespace runlens {

struct Services;

struct Explained {
  RunPtr run;  // As it was when the verdict was reached.
  Verdict verdict;
  Time at;
};

// The whole verdict on a run, with bounded log tails read in parallel where they can sharpen it.
// Blocks on the network, but holds no snapshot while it does.
Explained ExplainRun(Services& services, const RunPtr& run, const std::stop_token& stop);

// The members cause, summary, reason, culprit, victims, evidence and next_steps. Censor it first.
void WriteVerdictFields(JsonWriter& json, const Verdict& verdict);

}  // namespace runlens
