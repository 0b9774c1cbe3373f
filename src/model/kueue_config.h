#pragma once

#include <optional>
#include <vector>

#include "model/object.h"
#include "model/selector.h"

namespace runlens {

// Turns a requested resource into those that quota is charged in.
struct ResourceTransformation {
  Text input;
  bool replaces = false;     // Else the input is charged too.
  Text multiply_by;          // Another resource, whose amount multiplies the input.
  SmallMap<double> outputs;  // For each whole unit of the input, in whole units: cores, not millicores.
};

// The settings of Kueue's controller that decide what is admitted, with Kueue's defaults.
struct KueueSettings {
  // Which jobs get a Workload.
  std::vector<Text> frameworks;  // "batch/job", "kubeflow.org/pytorchjob".
  bool manages_jobs_without_queue = false;
  std::optional<Selector> managed_namespaces;  // Absent: all but kube-system and Kueue's own.

  // What a Workload is charged.
  std::vector<Text> excluded_resource_prefixes;
  std::vector<ResourceTransformation> transformations;
  bool ignores_undeclared_resources = false;

  // Who is admitted.
  bool blocks_until_pods_ready = false;
  bool fair_sharing = false;
  std::vector<Text> preemption_strategies;  // Empty: LessThanOrEqualToFinalShare, then LessThanInitialShare.
  bool admission_fair_sharing = false;
  Duration usage_half_life{};
  Duration usage_sampling_interval{};
  SmallMap<double> usage_weights;  // By resource; 1 where absent.
  SmallMap<bool> feature_gates;    // Those that are set.
};

// Kueue's ConfigMap, of which nothing else is kept.
struct KueueConfig : ObjectOf<Kind::kKueueConfig> {
  KueueSettings settings;
};

}  // namespace runlens
