#pragma once

#include "diagnose/failed/culprit.h"

namespace runlens {

// Puts `blame`, which has at least one fault, into words: the culprit, its telling line, and its victims.
Verdict ReportBlame(const Inquiry& inquiry, const Blame& blame);

}  // namespace runlens
