#pragma once

#include <optional>
#include <string_view>

#include "inventory/key.h"
#include "model/object.h"

namespace runlens {

// Where a pod, an owner or a Workload hangs in its run: under an owner's UID, or under a group that is no
// object. Nothing for the top of a run. It depends on the object alone, so a change moves only that object.
std::optional<Key> ParentKey(const Object& member);
inline Key OwnKey(const Object& member) { return {member.ns, member.uid}; }

// A run that is known by a name which its pods share.
struct Group {
  std::string_view kind;  // "PodGroup" or "OpenRL".
  std::string_view name;
};

Key GroupKey(const Text& ns, const Group& group);
// The views point into `key`. Nothing if it is a UID.
std::optional<Group> GroupOf(const Key& key);
// The Kueue pod group that a pod is in, or empty.
const Text& PodGroupName(const Object& pod);

}  // namespace runlens
