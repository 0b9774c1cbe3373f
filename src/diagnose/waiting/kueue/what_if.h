#pragma once

#include <map>
#include <span>
#include <vector>

#include "diagnose/waiting/kueue/admission.h"
#include "queues/quota_fit.h"

namespace runlens {

// Plays out what Kueue and the scheduler would do with a Workload if some others ended. Leaves everything as it was.
class WhatIf {
 public:
  using Workloads = std::vector<const Workload*>;

  // Those in `ahead` are offered the quota first.
  WhatIf(const Applicant& applicant, const QuotaNode& queue, std::span<const QueueEntry> ahead)
      : inquiry_(&applicant.inquiry), workload_(&applicant.workload), queue_(&queue), ahead_(ahead) {}

  bool GetsQuota(const Workloads& ending) const;
  bool SeesNodes() const;
  // Why its pods would then still find no nodes, behind those that are already admitted. Nothing if they would,
  // or if the nodes cannot be seen.
  std::optional<Phrase> FindNodeObstacle(const Workloads& ending) const;

 private:
  using GivenBack = std::map<Text, QuotaAmounts>;  // By ClusterQueue.

  struct Admission {
    const Workload* workload;
    QuotaFit fit;
  };

  // Who would be admitted, in order and ending with the Workload itself. Empty if it would not be.
  std::vector<Admission> Admit(const Workloads& ending) const;

  Inquiry* inquiry_;
  const Workload* workload_;
  const QuotaNode* queue_;
  std::span<const QueueEntry> ahead_;
  mutable std::map<GivenBack, bool> outcomes_;  // The runs of a sweep would each give back the same.
};

}  // namespace runlens
