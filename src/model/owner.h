#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/object.h"
#include "model/pod_spec.h"

namespace runlens {

// An object that an owner makes, as far as that tells the names of its pods after both are gone.
struct ChildTemplate {
  Text group;
  Text type;
  Text name;
  Text generate_name;  // In place of a name.
  std::vector<Text> roles;
  bool is_indexed = false;
};

// What an owner says of a part that is in trouble or waits: a Workflow's step, a RayService's application.
struct PartStatus {
  Text name;
  Text type;
  Text phase;
  Text message;
  Time ended_at;
};

// Anything that owns pods, directly or not: a Job, a JobSet, a Deployment, a ReplicaSet.
// A field that its kind lacks stays empty.
struct Owner : ObjectOf<Kind::kOwner> {
  Text group;  // "batch"
  Text type;   // Its API kind: "Job".

  // The pods that it runs at once when all is well. For a Job that is the lesser of parallelism and
  // completions, for a DaemonSet its desired number. Empty where it does not say (a Workflow).
  std::vector<PodSet> pod_sets;
  SharedList<ChildTemplate> children;  // An AppWrapper's components, and a TrainJob's JobSet once it reports on it.
  Text gang_queue;                     // Of Volcano, which must let its PodGroup in before it gets pods.
  bool suspended = false;
  bool starts_leader_first = false;
  Text managed_by;                               // Another controller runs it, as on a MultiKueue manager.
  std::optional<std::int64_t> deadline_seconds;  // activeDeadlineSeconds; a Deployment's progress deadline.

  Text phase;   // status.phase, terminalState, jobDeploymentStatus or state, as its kind has it.
  Text result;  // A RayJob's jobStatus.
  Text reason;
  Text message;
  SharedList<PartStatus> parts;  // The last to end first.
  std::int32_t restarts = 0;     // How often it has deleted its pods and made them again.
  Time started_at;
  Time completed_at;

  // Its own count of its pods, summed over its roles. `active` is status.replicas for the serving kinds.
  std::int32_t active = 0;
  std::int32_t ready = 0;
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;

  // Jobs.
  std::optional<std::int32_t> completions;
  std::optional<std::int32_t> backoff_limit;
  std::optional<std::int32_t> backoff_limit_per_index;
  Text on_disruption;  // What its failure policy does about an evicted pod: Ignore, FailJob... Empty: it counts.
  bool is_indexed = false;

  // Rollouts.
  std::int64_t generation = 0;
  std::int64_t observed_generation = 0;
  std::int32_t updated = 0;
  std::int32_t available = 0;
  std::int32_t min_ready_seconds = 0;
  bool paused = false;
  Text update_revision;  // StatefulSets.
};

using OwnerPtr = std::shared_ptr<const Owner>;

}  // namespace runlens
