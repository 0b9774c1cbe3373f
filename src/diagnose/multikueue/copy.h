#pragma once

#include <optional>

#include "diagnose/inquiry.h"

// Verdicts on a MultiKueue worker, for what a manager has put there.
namespace runlens {

// For a copied Workload that this cluster has admitted, and whose job has not come yet.
std::optional<Verdict> ExplainAdmittedOffer(Inquiry& inquiry);

// Adds that the run is a copy.
void AddManagerContext(const Inquiry& inquiry, Verdict& verdict);

}  // namespace runlens
