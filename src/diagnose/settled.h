#pragma once

#include "diagnose/inquiry.h"

// Verdicts on runs that neither wait nor have failed.
namespace runlens {

Verdict ExplainPlaced(Inquiry& inquiry);
Verdict ExplainActive(Inquiry& inquiry);
Verdict ExplainEnded(Inquiry& inquiry);

}  // namespace runlens
