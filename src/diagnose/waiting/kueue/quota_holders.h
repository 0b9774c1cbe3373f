#pragma once

#include <vector>

#include "admission/outlook.h"
#include "diagnose/waiting/kueue/admission.h"
#include "queues/quota_fit.h"

// Who has the quota that a Workload waits for, and who waits for it too.
namespace runlens {

template <typename Items>
std::vector<const Workload*> WorkloadsOf(const Items& items) {
  std::vector<const Workload*> workloads;
  workloads.reserve(items.size());
  for (const auto& item : items) workloads.push_back(item.workload);
  return workloads;
}

// Those in the cohort that hold something that `fit` is short of: the queue's own first, then the largest.
std::vector<Holding> HoldersOfWhatIsShort(const QuotaNode& queue, const QuotaFit& fit, Outlook& outlook);

// Adds the queue's figures for one flavor and resource, and who holds it.
void DescribeQuota(const Applicant& applicant, const QuotaNode& queue, const FlavorResource& of, Outlook& outlook,
                   Verdict& verdict);
void DescribeThoseAhead(const Applicant& applicant, const Text& resource, Verdict& verdict);

}  // namespace runlens
