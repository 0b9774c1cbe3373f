#include "sources/kubernetes/targets.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace runlens {
namespace {

// Workloads come only as JSON, and take as long as all pods. Other custom resources have to wait for discovery.
int Urgency(const Target& target) {
  if (target.type->kind == Kind::kWorkload) return 0;
  if (target.type->kind == Kind::kPod) return 1;
  return target.type->always_served ? 2 : 3;
}

}  // namespace

std::vector<Target> TargetsOf(const SourceRequest& request) {
  std::vector<Target> targets;
  for (const ResourceType& type : ResourceTypes()) {
    std::set<std::string> namespaces;
    for (const Need& need : request.needs) {
      if (need.kind == type.kind) namespaces.insert(type.namespaced ? need.ns : "");
    }
    if (namespaces.erase("") == 0) {
      for (const std::string& ns : namespaces) targets.push_back({.type = &type, .ns = ns});
      continue;
    }
    if (type.namespaced && !request.fallback_ns.empty()) namespaces.insert(request.fallback_ns);
    targets.push_back({.type = &type, .fallbacks = {namespaces.begin(), namespaces.end()}});
  }
  std::ranges::sort(targets, {}, [](const Target& target) { return std::tuple(Urgency(target), target.type); });
  return targets;
}

}  // namespace runlens
