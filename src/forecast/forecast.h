#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>
#include "admission/trial.h"
#include "forecast/expected_start.h"
#include "forecast/run_times.h"

namespace runlens {

// What tells when runs will end, beside the snapshot.
struct Clues {
  std::vector<TimedRun> recorded;  // Runs that history has seen end.
  std::map<Text, Time> ends;       // By a Workload's UID: when its own progress says that it will.
};

// Each start that is asked for is also tried on the nodes, so ask for no more than this.
inline constexpr std::size_t kMostStartsAtOnce = 100;

// The ClusterQueues whose runs bear on a start in `cluster_queue`: all of its cohort tree.
std::vector<Text> QueuesAround(const Text& cluster_queue, const Snapshot& snapshot);

// When each of `wanted` should start: a range from progress or history, or else a bound from limits, or else nothing.
// They are of one cohort tree, and are in the snapshot or were submitted to `trial`. The snapshot should not be
// narrowed.
std::vector<std::optional<ExpectedStart>> ExpectStarts(const Trial& trial, const Snapshot& snapshot, const Clues& clues,
                                                       std::span<const Workload* const> wanted);
// The same for Workloads of the snapshot that wait in `cluster_queue`. Cheap without clues.
std::vector<std::optional<ExpectedStart>> ExpectStarts(const Text& cluster_queue, const Snapshot& snapshot,
                                                       const Clues& clues, std::span<const Workload* const> wanted);

}  // namespace runlens
