#pragma once

#include "admission/outlook.h"
#include "diagnose/waiting/kueue/admission.h"
#include "queues/quota_fit.h"

namespace runlens {

// Adds which runs must end, and what smaller request would fit now. Each promise is played out in a Trial of the
// whole cohort and the nodes.
void Forecast(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit, Outlook& outlook,
              Verdict& verdict);

}  // namespace runlens
