#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "operations/fleet/answers.h"
#include "operations/runs/changes.h"

// Each question's reply for several clusters. They have their rows in invoke_fleet.cc.
namespace runlens {

// merged_runs.cc
Result<Reply> MergeRuns(const FleetQuestion& question);
Result<Reply> MergeInventories(const FleetQuestion& question);
Result<Reply> MergeSummaries(const FleetQuestion& question);
Result<Reply> MergeSweeps(const FleetQuestion& question);
Result<Reply> MergeTops(const FleetQuestion& question);
// Without its examples. Some cluster must have replied.
Json MergedSummary(const FleetQuestion& question, const std::vector<Answer>& answers);
bool IsNewerRun(const Json& a, const Json& b);

// merged_capacity.cc
Result<Reply> MergeNodes(const FleetQuestion& question);
Result<Reply> MergeQueues(const FleetQuestion& question);
Result<Reply> MergeClusters(const FleetQuestion& question);

// merged_fit.cc
Result<Reply> MergeFits(const FleetQuestion& question);

// merged_past.cc
Result<Reply> MergeHistories(const FleetQuestion& question);
Result<Reply> MergeUsages(const FleetQuestion& question);

// merged_changes.cc
Result<std::unique_ptr<ChangeStream>> MergeChanges(FleetQuestion question, std::function<void()> on_change);

}  // namespace runlens
