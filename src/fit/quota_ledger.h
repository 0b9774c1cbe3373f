#pragma once

#include <map>
#include <optional>
#include <span>
#include "fit/pod_shaping.h"
#include "model/pod_policy.h"

namespace runlens {

// What the ResourceQuotas of Kubernetes have left, as manifests are submitted one after another.
class QuotaLedger {
 public:
  explicit QuotaLedger(const Destination& destination) : destination_(&destination) {}

  // Gives back what the pods of `victims` take. Of a run with several Workloads, that is its share.
  void Release(std::span<const Workload* const> victims);
  // Says why the API server would refuse some of the run. Otherwise it is charged, if it `gets_pods` now.
  std::optional<Obstacle> Charge(const RunManifest& manifest, std::span<const ShapedPods> sets, bool gets_pods);

 private:
  Resources& UsedOf(const NamespaceQuota& quota);

  const Destination* destination_;
  std::map<const NamespaceQuota*, Resources> used_;
};

}  // namespace runlens
