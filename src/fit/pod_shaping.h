#pragma once

#include <optional>
#include <vector>
#include "fit/assessment.h"
#include "fit/destination.h"
#include "model/priority_class.h"
#include "model/run_manifest.h"

namespace runlens {

// One pod set, once the cluster has filled in its defaults.
struct ShapedPods {
  PodSet real;       // As the API server would store its pods.
  PodSet charged;    // As Kueue would count them, which is not quite the same.
  Resources limits;  // Of one real pod.
  Text priority_class;
  bool has_own_resources = false;  // The pod has, beside its containers.
};

struct ShapedRun {
  std::vector<ShapedPods> sets;
  std::optional<Obstacle> invalid;    // Neither the API server nor Kueue takes it.
  std::optional<Obstacle> pods_fail;  // Kueue may admit it, but its pods are refused, or no node can take them.
  std::vector<Caveat> caveats;
};

// Summed as requests are.
Resources LimitsOfPod(std::vector<Container> containers, const Resources& pod_level = {},
                      const Resources& overhead = {});
// That of pods which name none. Null if there is none.
const PriorityClass* DefaultPriorityClass(const Destination& destination);

// Applies LimitRanges, RuntimeClasses and PriorityClasses as the API server and Kueue do.
ShapedRun ShapePods(const RunManifest& manifest, const Destination& destination);

}  // namespace runlens
