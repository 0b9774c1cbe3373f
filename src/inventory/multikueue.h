#pragma once

#include <string_view>
#include <vector>

#include "model/run.h"

// The part that a run plays in MultiKueue. A manager keeps the run that was submitted, and offers a copy of its
// Workload to each nominated worker. The worker that admits its copy first gets a copy of the job too.
namespace runlens {

// The controllerName of its admission check, and the managedBy of its jobs.
inline constexpr std::string_view kMultiKueueController = "kueue.x-k8s.io/multikueue";

// On a worker: whether a manager put it there.
bool IsCopy(const Object& object);
bool IsCopy(const Run& run);
// A copied Workload that has no job yet.
bool IsOffer(const Run& run);
// The names of the Workloads on the manager that a copy stands for. They are all that the two clusters share.
std::vector<Text> OriginalsOf(const Run& copy);

// On a manager: whether its job is left to MultiKueue, or its Workload names a worker.
bool IsDelegated(const Run& run);
// Whether a worker has admitted it, and it has not finished.
bool IsOnWorker(const Workload& workload);
// Its first Workload that a worker has admitted, finished or not. Null without one.
const Workload* FindDispatched(const Run& run);

// A manager's pod stays gated and has no node, but takes on the status of its copy once that has one.
bool MirrorsWorkersPod(const Pod& pod);
// Whether a worker runs it, and its pods here take on no status, as those of a StatefulSet do not.
bool HasOnlyPlaceholders(const Run& run);

}  // namespace runlens
