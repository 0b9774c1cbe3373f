#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

std::vector<RunKind> CoreKinds() {
  return {{.group = "", .name = "Pod", .short_name = "po", .name_pods = OfPod},
          {.group = "", .name = "ReplicationController", .after_eviction = Replaces, .name_pods = OfReplicas},
          {.group = "kueue.x-k8s.io", .name = "Workload", .short_name = "wl"}};
}

}  // namespace runlens
