#pragma once

#include <optional>
#include <vector>
#include "fit/assessment.h"
#include "fit/destination.h"
#include "model/run_manifest.h"

namespace runlens {

// Some manifests do not describe their run by themselves.

// Makes one run of the pods of each Kueue pod group, in the place of the first.
std::vector<RunManifest> JoinPodGroups(const std::vector<RunManifest>& manifests);
// Gives a TrainJob the pod sets of its runtime.
void ApplyRuntime(RunManifest& manifest, const Destination& destination);
// Why the pods of `manifest` are not all known, after those two.
std::optional<Obstacle> FindMissingPart(const RunManifest& manifest, const Destination& destination);

}  // namespace runlens
