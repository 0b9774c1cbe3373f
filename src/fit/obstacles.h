#pragma once

#include <functional>
#include <optional>
#include <span>
#include "admission/trial.h"
#include "fit/assessment.h"
#include "fit/destination.h"

namespace runlens {

// Puts what the simulator found into words.

bool OffersChoiceOfFlavors(const Text& cluster_queue, const Snapshot& snapshot);

// Of a Workload that Kueue has not admitted. `name_of` names another Workload's run.
Obstacle ObstacleInQueue(const Workload& workload, const Standing& standing, const Destination& destination,
                         const std::function<Phrase(const Workload&)>& name_of);
// Nothing if all pods of `sets` are placed.
std::optional<Obstacle> ObstacleOnNodes(const Placement& placement, std::span<const PodSet> sets,
                                        const Snapshot& snapshot);
Caveat CaveatOf(const Doubt& doubt);

}  // namespace runlens
