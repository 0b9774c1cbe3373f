#include "model/api_groups.h"

#include <algorithm>

#include "base/result.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

struct UsualGroup {
  std::string_view kind;
  std::string_view group;
};

// A run's id rests on these, so a new row changes the ids of that name's other groups.
constexpr UsualGroup kUsualGroups[] = {
    {"Job", "batch"},
    {"Deployment", "apps"},
    {"ReplicaSet", "apps"},
    {"StatefulSet", "apps"},
    {"DaemonSet", "apps"},
    {"Pod", ""},
    {"ReplicationController", ""},
    {"Workload", "kueue.x-k8s.io"},
    {"LeaderWorkerSet", "leaderworkerset.x-k8s.io"},
    {"JobSet", "jobset.x-k8s.io"},
    {"TrainJob", "trainer.kubeflow.org"},
    {"PyTorchJob", "kubeflow.org"},
    {"TFJob", "kubeflow.org"},
    {"XGBoostJob", "kubeflow.org"},
    {"PaddleJob", "kubeflow.org"},
    {"JAXJob", "kubeflow.org"},
    {"MPIJob", "kubeflow.org"},
    {"RayJob", "ray.io"},
    {"RayCluster", "ray.io"},
    {"AppWrapper", "workload.codeflare.dev"},
    {"Workflow", "argoproj.io"},
};

}  // namespace

std::optional<std::string_view> UsualGroupOf(std::string_view kind) {
  const auto* row = std::ranges::find(kUsualGroups, kind, &UsualGroup::kind);
  return row == std::end(kUsualGroups) ? std::nullopt : std::optional(row->group);
}

std::string KindAsTyped(std::string_view kind, std::string_view group) {
  const bool is_usual = group.empty() || UsualGroupOf(kind).value_or(group) == group;
  return is_usual ? ToLower(kind) : fmt::format("{}.{}", ToLower(kind), group);
}

}  // namespace runlens
