#pragma once

#include <optional>

#include "diagnose/inquiry.h"

namespace runlens {

// What an OpenRL run's record and Workloads explain. Nothing for any other run, and where its pods say more.
std::optional<Verdict> ExplainOpenRlRun(Inquiry& inquiry);

// Adds what a verdict on its pods leaves out: that its client is gone, and who else its workers serve.
void AddOpenRlContext(const Inquiry& inquiry, Verdict& verdict);

}  // namespace runlens
