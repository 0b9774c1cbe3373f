#pragma once

#include "diagnose/waiting/kueue/admission.h"

namespace runlens {

// The best that the Workload and its LocalQueue allow, for a user who cannot read the ClusterQueue.
Verdict ExplainFromMessage(const Applicant& applicant);
// The best that Kueue's events allow, for a user who cannot read the Workload either.
Verdict ExplainFromEvents(const Inquiry& inquiry);

}  // namespace runlens
