#include "diagnose/multikueue/copy.h"

#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/multikueue.h"

namespace runlens {

std::optional<Verdict> ExplainAdmittedOffer(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  if (!IsOffer(run) || !run.workloads.front()->is_admitted()) return std::nullopt;
  Verdict verdict = WaitVerdict(inquiry, Cause::kQueued, "admitted; its manager has not sent its job yet",
                                "waiting for its job", "it is admitted here, and its manager has not sent the job yet");
  verdict.next_steps = {
      InPlace("It holds its quota meanwhile. If this lasts, ask the manager about the same Workload.")};
  return verdict;
}

void AddManagerContext(const Inquiry& inquiry, Verdict& verdict) {
  const Run& run = inquiry.run;
  if (!IsCopy(run)) return;
  if (IsOffer(run)) verdict.reason = Say("offered by MultiKueue; {}", verdict.reason);
  if (inquiry.is_brief()) return;
  verdict.evidence.push_back(
      {Evidence::kWorkload, "MultiKueue",
       IsOffer(run) ? "A manager offers this Workload here, and sends its job only to the first worker that admits it."
                    : "This is a copy. Change it, or submit it again, on its manager."});
}

}  // namespace runlens
