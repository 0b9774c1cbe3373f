#pragma once

#include "diagnose/waiting/kueue/admission.h"

namespace runlens {

// Evicted, and still holding its quota or backing off.
std::optional<Verdict> IsBeingEvicted(const Applicant& applicant);
// Lost its place to another run, and has not been admitted again.
std::optional<Verdict> WasPreempted(const Applicant& applicant);

}  // namespace runlens
