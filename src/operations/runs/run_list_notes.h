#pragma once

#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "operations/operation.h"

namespace runlens {

// The `errors` of a list of runs: what was not read and, for an empty list, the filters that name nothing.
std::vector<std::string> ErrorsOfRunList(const Cluster& cluster, const Snapshot& snapshot, const Arguments& arguments,
                                         bool is_empty);

// Whether some source has listed the pods of `scope`, or a file has none to list.
bool PodsWereListed(const Cluster& cluster, const Snapshot& snapshot, const Scope& scope);

// The namespace that a list covers. Empty for all.
std::string NamespaceOf(const Cluster& cluster, const Scope& scope);

}  // namespace runlens
