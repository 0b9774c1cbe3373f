#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>
#include "model/object.h"
#include "model/pod_template.h"

namespace runlens {

inline constexpr std::string_view kQueueNameLabel = "kueue.x-k8s.io/queue-name";
inline constexpr std::string_view kPriorityClassLabel = "kueue.x-k8s.io/priority-class";

// What a TrainJob says of its pods. The rest is in its runtime.
struct TrainerRequest {
  Text runtime;
  Text runtime_kind;  // ClusterTrainingRuntime when empty.
  std::optional<std::int32_t> nodes;
  Container per_node;                // Only its requests and limits.
  std::vector<PodTemplate> patches;  // Each has the name of the role that it changes.
};

// A run that has not been submitted.
struct RunManifest : Object {
  RunManifest() : Object(Kind::kOwner) {}

  Text group;
  Text type;
  bool has_known_pods = false;        // Else it is of a kind whose pods runlens cannot tell.
  std::vector<PodTemplate> pod_sets;  // Of one Workload.
  std::int32_t workloads = 1;         // Each pod of a Deployment has its own, and each group of a LeaderWorkerSet.
  bool is_queued_as_pods = false;     // Kueue then sees its pods once they are made, and not its template.
  std::string_view kueue_refuses;     // What it is, if Kueue's webhook denies that: "a RayJob without ...".
  bool suspended = false;
  Text managed_by;
  Text gang_queue;
  Text priority_class;  // Of the whole run, which comes before those of its pods.
  std::optional<std::int64_t> deadline_seconds;
  std::optional<TrainerRequest> trainer;
};

// What a user is about to submit.
struct ManifestSet {
  std::vector<RunManifest> runs;  // In the order given.
  std::vector<ObjectPtr> others;  // What comes with them and bears on them: a runtime, a LocalQueue, a claim.
};

}  // namespace runlens
