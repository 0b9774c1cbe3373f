#include "cluster/look_up.h"

#include <algorithm>
#include "base/parallel.h"
#include "cluster/cluster.h"
#include "diagnose/diagnoser.h"
#include "inventory/run_builder.h"
#include "kinds/run_kind.h"

namespace runlens {

namespace {

// `keep` gets what was found.
bool LookUpIn(Source& source, Lookups& lookups, const std::stop_token& stop, std::vector<LookedUp>* keep = nullptr) {
  constexpr std::size_t kParallelLookups = 8;
  const std::vector<Lookup> wanted = lookups.TakeWanted();
  std::vector<Result<std::vector<LookedUp>>> found(wanted.size());
  ForEachInParallel(wanted.size(), kParallelLookups, [&](std::size_t i) { found[i] = source.LookUp(wanted[i], stop); });
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (keep != nullptr && found[i]) keep->insert(keep->end(), found[i]->begin(), found[i]->end());
    lookups.Put(wanted[i], std::move(found[i]));
  }
  return !wanted.empty();
}

// Asks for the owner, and gives `run` itself until that has been read.
RunPtr WithOwnerIfRead(const RunPtr& run, const Snapshot& snapshot, Lookups& lookups) {
  const OwnerRef* reference = ReferenceToUnreadRoot(*run);
  if (reference == nullptr || KindOf(*reference).schema != nullptr) return run;
  const std::span<const LookedUp> found = lookups.Get({Lookup::What::kItself, run->ns, *reference});
  return found.empty() ? run : WithRoot(run, found.front().object, snapshot);
}

}  // namespace

bool LookUpWanted(Cluster& cluster, Lookups& lookups, const std::stop_token& stop) {
  const auto source = std::ranges::find(cluster.sources(), System::kKubernetes, &Source::system);
  return source != cluster.sources().end() && LookUpIn(**source, lookups, stop);
}

RunPtr WithUnlistedOwner(Cluster& cluster, const RunPtr& run, Lookups& lookups, const std::stop_token& stop) {
  WithOwnerIfRead(run, cluster.TakeSnapshot(), lookups);
  return LookUpWanted(cluster, lookups, stop) ? WithOwnerIfRead(run, cluster.TakeSnapshot(), lookups) : run;
}

std::vector<LookedUp> LookUpWhatExplains(Cluster& cluster, Source& source, const std::vector<RunPtr>& runs,
                                         std::vector<std::string>& errors) {
  Lookups lookups;
  std::vector<LookedUp> found;
  do {
    const Snapshot snapshot = cluster.TakeSnapshot();
    Diagnoser diagnoser(snapshot, cluster.outlooks());
    for (const RunPtr& run : runs) diagnoser.Explain(*WithOwnerIfRead(run, snapshot, lookups), {}, lookups);
  } while (LookUpIn(source, lookups, {}, &found));
  errors.insert(errors.end(), lookups.errors().begin(), lookups.errors().end());
  return found;
}

}  // namespace runlens
