#include "inventory/ranks.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/text/strings.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

RoleAndRank Elsewhere(const Pod& pod) {
  RoleAndRank place{{}, CompletionIndex(pod)};
  for (const std::string_view key : {"apps.kubernetes.io/pod-index", "kueue.x-k8s.io/pod-group-pod-index"}) {
    if (!place.rank) place.rank = IndexAt(pod, key);
  }
  for (const std::string_view key : {"training.kubeflow.org/job-role", "openrl.io/role", "spark-role", "role"}) {
    if (place.role.empty()) place.role = pod.labels.Get(key);
  }
  return place;
}

}  // namespace

void AssignRanks(Run& run) {
  auto maker = AllRunKinds().end();
  const Pod* earlier = nullptr;
  for (RunPod& member : run.pods) {
    const Pod& pod = *member.pod;
    const auto made_it = [&](const RunKind& kind) { return kind.rank != nullptr && pod.labels.Has(kind.pod_label); };
    const auto key = &Labels::Entry::first;
    if (earlier == nullptr || !std::ranges::equal(pod.labels, earlier->labels, {}, key, key))
      maker = std::ranges::find_if(AllRunKinds(), made_it);
    earlier = &pod;
    RoleAndRank place = maker == AllRunKinds().end() ? Elsewhere(pod) : maker->rank(pod, run);
    member.role = std::move(place.role);
    if (place.rank <= std::numeric_limits<std::int32_t>::max() && place.rank >= 0) member.rank = *place.rank;
  }
  std::ranges::sort(run.pods, {}, [](const RunPod& p) { return std::tie(p.rank, p.role, p.pod->name); });
}

}  // namespace runlens
