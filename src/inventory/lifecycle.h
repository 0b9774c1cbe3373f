#pragma once

#include "inventory/snapshot.h"

namespace runlens {

// Sets `outcome`, `completed_at` and `suspended` from what the run's root and its Workloads say.
void ReadOutcome(Run& run);

// Sets `lifecycle` and `final`, and the outcome of a run whose pods alone can tell it.
// Needs the outcome, and to know the current pods. Returns when time alone can change that, if ever.
Time DecideLifecycle(Run& run, const Snapshot& snapshot);

// How long after its grace period an object may still be there.
inline constexpr Duration kDeletionLeeway = 5min;

// Its root, or a pod that has outlived that, if it is long past its grace period. Otherwise null.
const Object* FindOverdueDeletion(const Run& run, Time now);

// A pod of a serving run none of whose pods has passed its probe for too long. Otherwise null.
const RunPod* FindLongUnready(const Run& run, Time now);

// The Deployment of `run` whose current rollout has passed its progress deadline, or null.
const Owner* FindStalledRollout(const Run& run);

// Whether a message tells of a conflict or the like, which controllers get over by themselves.
bool IsRoutine(std::string_view message);

// The newest event in which an owner says that it could not create a pod, unless it has created one since.
const Event* FindRefusalToCreate(const Run& run, const Snapshot& snapshot);

// Whether the pods of `run` are unreadable: unread, or in a MultiKueue worker cluster.
bool HasUnseenPods(const Run& run, const Snapshot& snapshot);

}  // namespace runlens
