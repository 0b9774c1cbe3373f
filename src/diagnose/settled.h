#pragma once

#include "diagnose/inquiry.h"

// Verdicts on runs that neither wait nor have failed.
namespace runlens {

Verdict ExplainActive(Inquiry& inquiry);
Verdict ExplainEnded(Inquiry& inquiry);

}  // namespace runlens
