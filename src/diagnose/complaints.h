#pragma once

#include <optional>
#include <string_view>
#include "diagnose/inquiry.h"
#include "model/verdict.h"

namespace runlens {

// What the cluster says is wrong with a run, in its own words, for when no rule knows better.
struct Complaint {
  Cause cause = Cause::kUnknown;  // Where the words leave no doubt.
  Phrase reason;                  // Empty for kUnknown.
  Evidence evidence;              // Empty in a brief inquiry.
  bool is_status = false;         // It holds now, while an event may be over.
  Time at;
  bool is_of_deleted_pod = false;
};

// The most telling of the conditions, status messages and events of its family: its owners, its Workloads, its
// PodGroup, what those own, and its pods that are stuck or gone. What was said before its newest pod was made is past,
// and does not count. Nor does what repeats `known`, which has been quoted already.
std::optional<Complaint> FindComplaint(const Inquiry& inquiry, std::string_view known = {});
// The same without asking for anything to be looked up, for a run that seems well.
std::optional<Complaint> FindListedComplaint(const Inquiry& inquiry);

// Quotes that complaint in `verdict`, on a run that is `state`. If its words tell a cause of waiting, that is taken.
void AddComplaint(const Inquiry& inquiry, std::string_view state, Verdict& verdict, std::string_view known = {});

// Why an admission check or an eviction holds it up shows in Normal events, and in ProvisioningRequests.
void AddReasonOfSetback(const Inquiry& inquiry, Verdict& verdict);

}  // namespace runlens
