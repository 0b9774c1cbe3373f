#pragma once

#include "diagnose/waiting/kueue/admission.h"
#include "queues/quota_fit.h"

// Who has the quota that a Workload waits for, and what would change that.
namespace runlens {

// Adds the queue's figures for one flavor and resource, and who holds it.
void DescribeQuota(const Applicant& applicant, const QuotaNode& queue, const FlavorResource& of, Verdict& verdict);
void DescribeThoseAhead(const Applicant& applicant, const Text& resource, Verdict& verdict);

// Adds which runs must end, and what smaller request would fit now. Each promise allows for the Workloads that
// are ahead, and is checked against the nodes and the pods that are already admitted.
void Forecast(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit, Verdict& verdict);

}  // namespace runlens
