#pragma once

#include <optional>

#include "inventory/key.h"
#include "model/object.h"

namespace runlens {

// Where a pod, an owner or a Workload hangs in its run: under an owner's UID, or under a group that is no
// object. Nothing for the top of a run. It depends on the object alone, so a change moves only that object.
std::optional<Key> ParentKey(const Object& member);
inline Key OwnKey(const Object& member) { return {member.ns, member.uid}; }

// The Kueue pod group that a pod is in, or empty.
const Text& PodGroupName(const Object& pod);

}  // namespace runlens
