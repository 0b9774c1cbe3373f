#pragma once

#include "diagnose/inquiry.h"

namespace runlens {

// Why a pod that the run needs has no node.
Verdict ExplainWait(Inquiry& inquiry);

// A verdict whose sentence is "<run> is <state> (<how long>): <detail>."
Verdict WaitVerdict(const Inquiry& inquiry, Cause cause, Phrase reason, std::string_view state, const Phrase& detail);

}  // namespace runlens
