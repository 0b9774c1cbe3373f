#pragma once

#include "diagnose/inquiry.h"

namespace runlens {

// Why a pod that the run needs has no node.
Verdict ExplainWait(Inquiry& inquiry);

// "<run> is <state> (<how long>): <detail>."
Phrase WaitSentence(const Inquiry& inquiry, const Phrase& state, const Phrase& detail);
// A verdict with that sentence.
Verdict WaitVerdict(const Inquiry& inquiry, Cause cause, Phrase reason, std::string_view state, const Phrase& detail);

}  // namespace runlens
