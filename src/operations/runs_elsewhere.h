#pragma once

#include <map>
#include <string>
#include <vector>

#include "inventory/snapshot.h"

namespace runlens {

// Runs that a list of several clusters leaves out, because another cluster's row stands for the same work.
class RunsElsewhere {
 public:
  // The same in two contexts of one cluster, and different in two clusters. The UID of a pod group is only its name.
  static const Text& IdentityOf(const Run& run);

  void Add(const Run& run) { ids_.emplace(IdentityOf(run), run.id); }
  bool Has(const Run& run) const { return ids_.contains(IdentityOf(run)); }
  // By identity.
  const std::map<Text, std::string>& ids() const { return ids_; }

 private:
  std::map<Text, std::string> ids_;
};

// In both, null stands for no runs.
std::vector<std::string> IdsThatDiffer(const RunsElsewhere* a, const RunsElsewhere* b);
std::vector<std::string> IdsAmong(const RunsElsewhere* runs, const Snapshot& snapshot);

}  // namespace runlens
