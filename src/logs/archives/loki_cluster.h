#pragma once

#include <string>
#include <string_view>

#include "logs/archives/loki_labels.h"
#include "logs/archives/loki_search.h"

// Where clusters share a Loki, each can have a run of one name, and pods of one name.
namespace runlens {

// Each is empty if the line does not tell.
std::string_view ClusterOf(const LokiEntry& entry);
std::string_view PodUidOf(const LokiEntry& entry);

// What is known of the label that a run's cluster gives its lines.
struct LokiCluster {
  std::string own;
  std::string foreign;          // One that is not the run's, while `own` is not known.
  bool may_learn_more = false;  // Lines that would tell have yet to arrive.

  bool Excludes(const LokiEntry& entry) const;
};

// Looks in `life` for a line that only a pod of `selector` can have printed: one with its UID, its random name, or its
// name and node. `newest` is the last line of `life`, and shows which labels there are.
Result<LokiCluster> FindLokiCluster(const LokiSearch& loki, const LogSelector& selector, const LokiNames& names,
                                    const LokiRange& life, const LokiEntry& newest);

}  // namespace runlens
