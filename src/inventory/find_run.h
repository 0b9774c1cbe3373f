#pragma once

#include <string_view>

#include "base/result.h"
#include "inventory/scope.h"
#include "inventory/snapshot.h"

namespace runlens {

struct FoundRun {
  RunPtr run;
  PodPtr pod;  // Set if it was asked for by the name or UID of one of its pods.
};

// Finds a run by its id, "kind/name", its name, its UID, or the name of one of its pods or Workloads.
// Names are looked up in `scope`; an id or a UID needs no namespace.
// Several matches are kAmbiguous and listed; none is kNotFound, with near names.
Result<FoundRun> FindRun(const Snapshot& snapshot, std::string_view wanted, const Scope& scope);

// Whether `typed` names `kind` as kubectl would take it: "job", "Jobs", "deploy", "job.batch".
bool NamesKind(std::string_view typed, std::string_view kind);
// The same, but a group in `typed`, as in "job.batch" or "jobs.v1.batch", must be `group`.
bool NamesKind(std::string_view typed, std::string_view kind, std::string_view group);

}  // namespace runlens
