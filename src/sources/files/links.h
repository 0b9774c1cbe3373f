#pragma once

#include <vector>

#include "sources/files/recording.h"

// A file often has only some links of the chain from a pod to its run. These mend what can be mended.
// They change objects in place, so nobody else may have them yet.
namespace runlens {

// Joins by kind and name where an object, or a reference to it, came without a UID.
void MatchMadeUpUids(const std::vector<RecordedObject>& objects, const std::vector<RecordedObject>& strangers);
// Moves over those `strangers`, objects of unknown kinds, that own a pod, an owner or a Workload.
void AdoptOwners(std::vector<RecordedObject>& objects, std::vector<RecordedObject>& strangers);
// Adds each ReplicaSet that pods name and whose Deployment is there.
void AddImpliedReplicaSets(std::vector<RecordedObject>& objects);

}  // namespace runlens
