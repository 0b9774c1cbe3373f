#pragma once

#include "diagnose/inquiry.h"

namespace runlens {

Verdict ExplainFailure(Inquiry& inquiry);

// A verdict whose sentence is "<run> failed <when>: <detail>.", or "is failing" while it can still be mended.
Verdict FailureVerdict(const Inquiry& inquiry, Cause cause, Phrase reason, const Phrase& detail, Time at = {});

}  // namespace runlens
