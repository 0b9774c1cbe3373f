#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

namespace {

// The source has worked it out from the job's allocations.
Ending OfNomadJob(const Owner& owner) {
  return owner.phase == "Stopped" ? Ending{Run::Outcome::kStopped} : ByPhase(owner);
}

RoleAndRank InNomadJob(const Pod& pod, const Run& /*run*/) {
  return {pod.labels.Get("nomad/group"), IndexAt(pod, "nomad/index")};
}

}  // namespace

std::vector<RunKind> NomadKinds() {
  return {{.group = "nomadproject.io",
           .name = "Nomad",
           .ending = OfNomadJob,
           .pod_label = "nomad/group",
           .rank = InNomadJob,
           .rolls_out = true}};
}

}  // namespace runlens
