#include "diagnose/waiting/refusals.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "diagnose/progress.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/wordings.h"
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

}  // namespace

std::optional<Verdict> PodsAreRefused(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  std::optional<Evidence> refusal = FindRefusal(inquiry);
  if (!refusal) return std::nullopt;
  const Gist gist =
      GistOf("", refusal->text.ToString()).value_or(Gist{Cause::kPodCreationDenied, "its pods cannot be created"});
  Verdict verdict = WaitVerdict(inquiry, gist.cause, gist.reason, "waiting for its pods",
                                Say("{}; {} of {} exist", gist.reason, CountPresent(run), run.pods_wanted));
  verdict.evidence.push_back(*std::move(refusal));
  verdict.next_steps.emplace_back(gist.is_retried
                                      ? "Its controller keeps trying, so it starts by itself once that is fixed."
                                      : MendOrResubmit(run, "with pods that meet that rule"));
  if (gist.cause == Cause::kResourceQuotaExceeded)
    verdict.next_steps.emplace_back(Kubectl("describe", "resourcequota", gist.name, run.ns));
  return verdict;
}

}  // namespace runlens
