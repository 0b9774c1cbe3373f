#pragma once

#include <vector>

#include "diagnose/waiting/kueue/admission.h"
#include "queues/quota_fit.h"

// Who has the quota that a Workload waits for, and who waits for it too.
namespace runlens {

// Those in the cohort that hold something that `fit` is short of: the queue's own first, then the largest.
std::vector<const Workload*> HoldersOfWhatIsShort(const QuotaNode& queue, const QuotaFit& fit,
                                                  const Snapshot& snapshot);

// Adds the queue's figures for one flavor and resource, and who holds it.
void DescribeQuota(const Applicant& applicant, const QuotaNode& queue, const FlavorResource& of, Verdict& verdict);
void DescribeThoseAhead(const Applicant& applicant, const Text& resource, Verdict& verdict);

}  // namespace runlens
