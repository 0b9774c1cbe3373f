#pragma once

#include "diagnose/waiting/kueue/admission.h"
#include "queues/quota_fit.h"

namespace runlens {

// The quota is there, but a flavor with a topology makes Kueue place the pods too, and they do not fit.
std::optional<Verdict> TopologyHasNoRoom(const Applicant& applicant, const QuotaFit& fit);

}  // namespace runlens
