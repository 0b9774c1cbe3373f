#include "operations/logs/run_selector.h"

#include <set>

#include "logs/pod_names.h"
#include "operations/past/past_run.h"
#include "operations/past/recorded_row.h"

namespace runlens {

std::vector<RunPod> RememberedPods(Services& services, const LogStore& store, const Run& run) {
  const auto record = store.OutlivesPods() ? RecordedPastOf(services, run) : std::nullopt;
  return record ? RunOfRecord(*record)->pods : std::vector<RunPod>();
}

LogSelector SelectorOfPods(const Run& run, const Snapshot& snapshot, const LogStore& store,
                           const std::vector<RunPod>& remembered) {
  if (!store.OutlivesPods()) return SelectorOfRun(run, {});
  std::vector<RunPtr> neighbours;
  snapshot.ForEachRun([&](const RunPtr& other) {
    if (other->ns == run.ns && other->id != run.id && CanSharePodNames(*other, run)) neighbours.push_back(other);
    return true;
  });
  LogSelector selector = SelectorOfRun(run, neighbours);
  std::set<std::string_view> names(selector.foreign_pods.begin(), selector.foreign_pods.end());
  for (const RunPod& member : run.pods) names.insert(member.pod->name);
  for (const RunPod& member : remembered) {
    if (names.insert(member.pod->name).second) selector.pods.push_back(member);
  }
  return selector;
}

}  // namespace runlens
