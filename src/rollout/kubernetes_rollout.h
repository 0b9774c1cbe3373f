#pragma once

#include <optional>

#include "inventory/snapshot.h"
#include "model/revision.h"
#include "model/rollout.h"
#include "model/verdict.h"
#include "rollout/settling.h"

namespace runlens {

// One look at a run.
struct RunView {
  const Run& run;
  const Snapshot& snapshot;
  const Verdict& verdict;
  Settling& settling;
  bool may_unblock = true;  // Whether the user has the permission of PermissionToUnblock.
};

// What the command needs that `watch` advises when `run` waits for a person. Nothing if it would advise none.
std::optional<Permission> PermissionToUnblock(const Run& run);

// Whether `run` is a Deployment, a StatefulSet or a DaemonSet.
bool HasRevisions(const Run& run);
// Those that the run's own ReplicaSets tell of, for a recording.
RevisionHistory RevisionsIn(const Run& run);

// Follows one revision of such a run: the newest at the first look or, if that is an undo, the one that was undone.
class RevisionTracker {
 public:
  // `history` must be no older than the run's observed generation.
  Rollout Look(const RunView& view, const RevisionHistory& history);

 private:
  std::optional<Revision> target_;
};

// For every other kind: a batch run from queue to result, or a serving one until its pods are ready.
Rollout RolloutOfRun(const RunView& view);

}  // namespace runlens
