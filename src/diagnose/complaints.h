#pragma once

#include <optional>
#include "diagnose/inquiry.h"
#include "model/verdict.h"

namespace runlens {

// What the cluster says is wrong with a run, in its own words, for when no rule knows better.
struct Complaint {
  Cause cause = Cause::kUnknown;  // Where the words leave no doubt.
  Phrase reason;                  // Empty for kUnknown.
  Evidence evidence;
};

// The most telling of the conditions, status messages and Warning events of its owners and Workloads. What was said
// before its newest pod was made is past, and does not count.
std::optional<Complaint> FindComplaint(const Inquiry& inquiry);

// For a run that has the lifecycle which one of its owners' own status gives it.
std::optional<Verdict> ExplainOwnTrouble(Inquiry& inquiry);

}  // namespace runlens
