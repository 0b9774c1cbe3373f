#include "operations/runs_elsewhere.h"

#include <utility>

namespace runlens {

const Text& RunsElsewhere::IdentityOf(const Run& run) {
  if (run.root != nullptr) return run.root->uid;
  return run.pods.empty() ? run.uid : run.pods.front().pod->uid;
}

std::vector<std::string> IdsThatDiffer(const RunsElsewhere* a, const RunsElsewhere* b) {
  std::vector<std::string> ids;
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (one == nullptr) continue;
    for (const auto& [identity, id] : one->ids()) {
      if (other == nullptr || !other->ids().contains(identity)) ids.push_back(id);
    }
  }
  return ids;
}

std::vector<std::string> IdsAmong(const RunsElsewhere* runs, const Snapshot& snapshot) {
  std::vector<std::string> ids;
  if (runs == nullptr) return ids;
  for (const auto& [identity, id] : runs->ids()) {
    const RunPtr run = snapshot.FindRunById(id);
    if (run != nullptr && RunsElsewhere::IdentityOf(*run) == identity) ids.push_back(id);
  }
  return ids;
}

}  // namespace runlens
