#pragma once

#include "diagnose/waiting/kueue/admission.h"

namespace runlens {

// What stands between a Workload in a working queue and its quota. Worked out from the objects where they can be
// read, since Kueue's own message can be stale or absent.
Verdict ExplainQuota(const Applicant& applicant);

}  // namespace runlens
