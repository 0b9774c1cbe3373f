#pragma once

#include <optional>

#include "inventory/snapshot.h"
#include "model/cause.h"

// A run is stuck if it has not failed, but will not go on unless a person acts. One that waits its turn is not.
namespace runlens {

// For how long `run` must have `cause` to count as stuck. Nothing if it never does. `patience` is for causes that an
// autoscaler or a provisioner may still remove.
std::optional<Duration> StuckAfter(const Run& run, Cause cause, const Snapshot& snapshot, Duration patience);

// Whether `cause` says that an active run has stopped working. Those causes have had their wait already.
bool IsStall(const Run& run, Cause cause);

}  // namespace runlens
