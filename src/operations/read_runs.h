#pragma once

#include <span>

#include "inventory/find_run.h"
#include "operations/operation.h"
#include "operations/run_filter.h"
#include "operations/services.h"

// Fetches what a question about runs needs, and no more: first their namespace, and the rest of the cluster
// only if one of them waits on it. A server has it all already.
namespace runlens {

// One of these is enough to say something about runs.
inline constexpr Kind kKindsThatMakeRuns[] = {Kind::kPod, Kind::kOwner, Kind::kWorkload};

void ReadRuns(Services& services, const RunFilter& filter, const std::stop_token& stop);

// The parameters "run_id" and "namespace".
std::vector<Parameter> OneRunParameters();
// Reads `kinds` where the run that `request` names can be, and finds it.
Result<FoundRun> ReadRun(Services& services, const Request& request, std::span<const Kind> kinds = RunKinds());
// `run` as `snapshot` has it, which can be newer; or `run` itself if it has gone since.
RunPtr Refreshed(const RunPtr& run, const Snapshot& snapshot);
// Reads the other namespaces' Workloads or pods, if `run` waits on them.
void ReadWhatHoldsUp(Services& services, const RunPtr& run, const std::stop_token& stop);
// The same, and what it takes to say what would let it run.
void ReadWhatExplains(Services& services, const RunPtr& run, const std::stop_token& stop);

}  // namespace runlens
