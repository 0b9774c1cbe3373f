#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>
#include "fit/changes.h"
#include "forecast/expected_start.h"
#include "forecast/forecast.h"
#include "model/run_manifest.h"

namespace runlens {

// What would happen to one run if it were submitted. It names other teams' runs until it is redacted.
struct FitResult {
  Run run;  // Only its names.
  FitOutcome outcome = FitOutcome::kUnknown;
  std::optional<bool> admitted;     // Nothing if it would get no Workload, or that is not known.
  std::optional<bool> schedulable;  // Nothing if it is not known.
  Text local_queue;
  Text cluster_queue;
  std::int64_t pods_wanted = 0;
  std::optional<std::int64_t> pods_admitted;
  Labels flavors;  // By resource: that of the pod set that asks for the most of it.
  std::vector<std::pair<Text, Labels>> flavors_by_set;
  std::vector<Reference> victims;
  Verdict verdict;
  std::vector<Phrase> unknowns;
  std::vector<ManifestChange> changes;
  std::optional<ExpectedStart> expected_start;
};

// Takes the runs in order, each after the last. `snapshot` must not be narrowed.
std::vector<FitResult> FitManifests(const ManifestSet& manifests, const Snapshot& snapshot, const Clues& clues = {});

}  // namespace runlens
