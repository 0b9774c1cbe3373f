#pragma once

#include <string>

#include "inventory/snapshot.h"

namespace runlens {

struct PodAssessment {
  PodHealth health = PodHealth::kUnbound;
  const ContainerStatus* container = nullptr;  // The one that cannot start, keeps crashing or has failed.
  const Event* event = nullptr;                // Where only an event tells why it cannot start.
  Time holds_until;                            // Set if time alone can change the assessment.
};

PodAssessment AssessPod(const Pod& pod, const Snapshot& snapshot);

// The earlier of those that are set.
inline Time EarlierOf(Time a, Time b) { return IsSet(a) && (!IsSet(b) || a < b) ? a : b; }

inline bool IsFailing(PodHealth health) { return health >= PodHealth::kCannotStart; }

// The newest exit of a container: its state if that is one, else the run before. Null if it never exited.
const ContainerState* LastExit(const ContainerStatus& status);

// Whether its volumes are mounted and its sandbox is up, so that older events about those no longer hold.
bool IsPastSetUp(const Pod& pod);

// What is wrong with a pod, as "<reason>: <detail>" with secrets masked. Empty if nothing is.
std::string DescribeProblem(const Pod& pod, const Snapshot& snapshot);

}  // namespace runlens
