#pragma once

#include <vector>

#include "model/pod_spec.h"
#include "schema/fields.h"

namespace runlens {

struct PodSpecDraft : PodSpec {
  Container pod_level;  // Only its requests and limits.
  Resources overhead;
  Text node;
  std::vector<Text> device_claims;
  Text priority_class;
  Text runtime_class;
  std::vector<Text> spread_policies;
  bool has_pod_affinity = false;
};

struct PodTemplateDraft {
  PodSpecDraft spec;
  Text required_topology;
  Labels kueue_labels;
};

// {"requests": ..., "limits": ...}
Table<Container> ResourceFields();
Table<PodSpecDraft> PodSpecFields();
Table<PodTemplateDraft> PodTemplateFields();

// Works out the effective requests, and returns the copy that a recent equal spec has, or else a new one.
PodSpecPtr FinishPodSpec(PodSpecDraft& draft, Reading& reading);

}  // namespace runlens
