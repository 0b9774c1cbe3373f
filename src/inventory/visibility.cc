#include "inventory/visibility.h"

namespace runlens {

bool Visibility::Namespaces::Contains(System system, std::string_view ns) const {
  if (all) return true;
  const auto of_system = some.find(system == System::kOpenRl ? System::kKubernetes : system);
  return of_system != some.end() && of_system->second.contains(ns);
}

const Visibility::Grants& Visibility::grants() const {
  static const Grants kEverything{.runs = {.all = true}, .logs = {.all = true}, .nodes = true, .cluster_queues = true};
  return grants_ == nullptr ? kEverything : *grants_;
}

bool Visibility::Sees(Kind kind, System system, std::string_view ns) const {
  switch (kind) {
    case Kind::kNode:
    case Kind::kDeviceSlice:
      return SeesNodes();
    case Kind::kClusterQueue:
    case Kind::kCohort:
    case Kind::kResourceFlavor:
    case Kind::kAdmissionCheck:
    case Kind::kTopology:
    case Kind::kKueueConfig:
    case Kind::kGangQueue:
    case Kind::kMultiKueueConfig:
    case Kind::kMultiKueueCluster:
      return SeesClusterQueues();
    default:
      return SeesRuns(system, ns);
  }
}

}  // namespace runlens
