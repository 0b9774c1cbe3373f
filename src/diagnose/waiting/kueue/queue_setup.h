#pragma once

#include "diagnose/waiting/kueue/admission.h"

// Queues that are missing, stopped or closed to a run: what no amount of waiting mends.
namespace runlens {

// `workload` is null if Kueue has made none.
std::optional<Verdict> LocalQueueIsMissing(const Inquiry& inquiry, const Text& name, const Workload* workload);

std::optional<Verdict> LocalQueueIsUnusable(const Applicant& applicant);
std::optional<Verdict> ClusterQueueIsUnusable(const Applicant& applicant);
std::optional<Verdict> NamespaceIsNotAllowed(const Applicant& applicant);

}  // namespace runlens
