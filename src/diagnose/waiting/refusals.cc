#include "diagnose/waiting/refusals.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "diagnose/progress.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/lifecycle.h"

namespace runlens {
namespace {

std::optional<Evidence> FindRefusal(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  for (const OwnerPtr& owner : run.owners) {
    if (const Condition* failure = owner->TrueCondition("ReplicaFailure"))
      return Evidence{Evidence::kOwner, "Refusal", Cite(failure->message)};
  }
  const Event* refusal = FindRefusalToCreate(run, inquiry.snapshot);
  if (refusal == nullptr || (!run.pods.empty() && CountPresent(run) >= run.pods_wanted)) return std::nullopt;
  return Evidence{Evidence::kEvent, "Refusal", Cite(refusal->message)};
}

struct Refuser {
  std::string_view fragment;  // What follows it in the message is a name.
  Cause cause;
  std::string_view what;
  std::string_view advice;
};

constexpr std::string_view kTriesAgain = "Its controller keeps trying, so it starts by itself once that is mended.";
constexpr Refuser kRefusers[] = {
    {"exceeded quota: ", Cause::kResourceQuotaExceeded, "ResourceQuota {} has no room for its pods", kTriesAgain},
    {"failed quota: ", Cause::kResourceQuotaExceeded, "ResourceQuota {} needs requests or limits that its pods lack",
     ""},
    {"failed calling webhook \"", Cause::kPodCreationDenied, "webhook {} does not answer", kTriesAgain},
    {"admission webhook \"", Cause::kPodCreationDenied, "webhook {} denies its pods", ""},
    {"ValidatingAdmissionPolicy '", Cause::kPodCreationDenied, "policy {} denies its pods", ""},
    {"violates PodSecurity \"", Cause::kPodCreationDenied, "its pods violate the PodSecurity level {}", ""},
    {"serviceaccount \"", Cause::kPodCreationDenied, "service account {} does not exist", kTriesAgain},
    {"no PriorityClass with name ", Cause::kPodCreationDenied, "PriorityClass {} does not exist", kTriesAgain},
    {"RuntimeClass \"", Cause::kPodCreationDenied, "RuntimeClass {} does not exist", kTriesAgain},
    {"", Cause::kPodCreationDenied, "the API server refuses its pods", ""},
};

}  // namespace

std::optional<Verdict> PodsAreRefused(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  std::optional<Evidence> refusal = FindRefusal(inquiry);
  if (!refusal) return std::nullopt;
  const std::string message = refusal->text.ToString();
  const Refuser& row =
      *std::ranges::find_if(kRefusers, [&](const Refuser& r) { return Contains(message, r.fragment); });
  std::string_view name = row.fragment.empty() ? "" : After(message, row.fragment);
  name = name.substr(0, name.find_first_of("\"', :"));
  const Phrase reason = Say(row.what, name);
  Verdict verdict = WaitVerdict(inquiry, row.cause, reason, "waiting for its pods",
                                Say("{}; {} of {} exist", reason, CountPresent(run), run.pods_wanted));
  verdict.evidence.push_back(*std::move(refusal));
  verdict.next_steps.emplace_back(row.advice.empty() ? MendOrResubmit(run, "with pods that meet that rule")
                                                     : row.advice);
  if (row.cause == Cause::kResourceQuotaExceeded)
    verdict.next_steps.emplace_back(Kubectl("describe", "resourcequota", name, run.ns));
  return verdict;
}

}  // namespace runlens
