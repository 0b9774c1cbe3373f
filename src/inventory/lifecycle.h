#pragma once

#include "inventory/snapshot.h"

namespace runlens {

// Sets `outcome`, `completed_at` and `suspended` from what the run's root and its Workloads say.
void ReadOutcome(Run& run);

// Sets `lifecycle` and `final`, and the outcome of a run whose pods alone can tell it.
// Needs the outcome, and to know the current pods.
void DecideLifecycle(Run& run, const Snapshot& snapshot);

// The Deployment of `run` whose current rollout has passed its progress deadline, or null.
const Owner* FindStalledRollout(const Run& run);

// The newest event in which an owner says that it could not create a pod, unless it has created one since.
const Event* FindRefusalToCreate(const Run& run, const Snapshot& snapshot);

// Whether the pods of `run` are unreadable: unread, or in a MultiKueue worker cluster.
bool HasUnseenPods(const Run& run, const Snapshot& snapshot);

}  // namespace runlens
