#pragma once

#include <vector>
#include "model/labels.h"
#include "model/pod_spec.h"

namespace runlens {

// Some alike pods as they are written, before a cluster has filled in its defaults.
struct PodTemplate {
  PodSet set;                         // In its spec, limits already stand in for requests.
  std::vector<Container> containers;  // In these they do not.
  Container pod_level;                // Only its requests and limits.
  Resources overhead;
  Text priority_class;
  Text runtime_class;
  Text node;
  Labels kueue_labels;  // Its queue and its priority class.

  // What the scheduler weighs, and runlens does not.
  bool has_pod_affinity = false;  // Required, for or against.
  bool must_spread = false;
  bool claims_devices = false;
};

}  // namespace runlens
