#pragma once

#include <string>
#include <vector>

#include "inventory/key.h"
#include "inventory/snapshot.h"

namespace runlens {

// All that hangs under one key.
struct Family {
  Key key;
  ObjectPtr root;                  // Null for a group, and for an owner that is known only by references to it.
  std::vector<ObjectPtr> members;  // The root included, and owners before what they own.
};

struct BuiltRun {
  RunPtr run;       // Null if the family is no run: an owner of no pods, or the remains of a deleted run.
  Time recheck_at;  // Set if time alone can change it.
};

BuiltRun BuildRun(const Family& family, const Snapshot& snapshot);

// What a run's objects call its top owner, if that was not read. Otherwise null.
const OwnerRef* ReferenceToUnreadRoot(const Run& run);
// `run` joined again under that owner. It keeps its id.
RunPtr WithRoot(const RunPtr& run, const ObjectPtr& root, const Snapshot& snapshot);

// With `has_twin`, a run of another API group has the same namespace, kind and name, so the id names the group even if
// the kind has no usual one.
std::string RunIdOf(const Run& run, bool has_twin = false);

}  // namespace runlens
