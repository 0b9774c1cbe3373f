#pragma once

#include <vector>

#include "inventory/snapshot.h"
#include "model/queue.h"
#include "model/verdict.h"

// What a manager knows of its workers.
namespace runlens {

struct Worker {
  enum class State : std::uint8_t { kUsable, kInactive, kMissing };

  Text name;                          // Of its MultiKueueCluster.
  State state = State::kUsable;       // As far as anything that was read says.
  const Condition* active = nullptr;  // Null if its MultiKueueCluster was not read.

  bool is_usable() const { return state == State::kUsable; }
};

// The AdmissionCheck of that name, if it was read and is MultiKueue's.
const AdmissionCheck* FindMultiKueueCheck(const Text& name, const Snapshot& snapshot);
// The state of MultiKueue's check on `workload`, or null.
const CheckState* FindMultiKueueState(const Workload& workload, const Snapshot& snapshot);

// `check` can be null.
Worker FindWorker(const Text& name, const AdmissionCheck* check, const Snapshot& snapshot);
// All that `check` dispatches to. Without its MultiKueueConfig, only those that it says are unusable.
std::vector<Worker> WorkersOf(const AdmissionCheck& check, const Snapshot& snapshot);

// Why the manager cannot use it.
Evidence EvidenceOf(const Worker& unusable, const Snapshot& snapshot);

}  // namespace runlens
