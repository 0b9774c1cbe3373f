#pragma once

#include <vector>

#include "inventory/run_builder.h"
#include "inventory/state.h"
#include "model/openrl.h"

// OpenRL's workers hang under a group for each owner, and its records under their own keys. A record's run borrows
// the members of its owner's group, so several runs can hold one pod. What no record claims is the group's own run.
namespace runlens {

// Updates the index of groups, and adds to `roots` the runs that change with them.
void SpreadToOpenRlRuns(InventoryState& state, std::vector<Key>& roots);

// The group that has, or would have, the workers of `record`.
Key WorkersOf(const OpenRlRecord& record, const InventoryState& state);
// The family of a record's run, made from that of its group.
Family LendWorkers(Family group, const ObjectPtr& record, const InventoryState& state);
// Takes what records claim out of a family. Does nothing unless it is such a group.
void RemoveClaimedWorkers(Family& group, const InventoryState& state);

// The runs of the records that claim `member` of the group at `root`: those with a live client first, then the oldest.
std::vector<RunPtr> RunsServedBy(const Object& member, const Key& root, const InventoryState& state);

}  // namespace runlens
