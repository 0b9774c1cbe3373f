#pragma once

#include <optional>

#include "diagnose/inquiry.h"

// Verdicts on a MultiKueue manager, from what the manager alone knows.
namespace runlens {

// For a run that is offered to workers or is on one. Nothing where the usual rules know best: it waits for the
// manager's own quota, its status shows a failure, or it has ended.
std::optional<Verdict> ExplainDelegatedRun(Inquiry& inquiry);

// Adds to a verdict of the usual rules which worker the run was on, or which ones its queue lacks.
void AddWorkerContext(const Inquiry& inquiry, Verdict& verdict);

}  // namespace runlens
