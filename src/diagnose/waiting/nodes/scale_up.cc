#include "diagnose/waiting/nodes/scale_up.h"
#include "base/text/strings.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"

namespace runlens {

void AddFailedScaleUp(const Inquiry& inquiry, const Pod& pod, Verdict& verdict) {
  if (verdict.cause == Cause::kQueued || verdict.cause == Cause::kVolumeUnavailable) return;
  for (const Event* event : inquiry.snapshot.EventsOf(pod)) {
    std::string_view why = event->reason == "FailedScaleUp" ? event->message.view() : "";
    // Karpenter lists every NodePool. Those that are of the wrong shape come first, and at length.
    for (const std::string_view pool : Split(event->message, ';')) {
      if (Contains(pool, "exceed limits for nodepool")) why = pool;
    }
    if (why.empty()) continue;
    verdict.cause = Cause::kScaleUpFailed;
    verdict.reason += "; no node could be added";
    verdict.summary = WaitVerdict(inquiry, verdict.cause, verdict.reason, "waiting for a node", verdict.reason).summary;
    verdict.evidence.insert(verdict.evidence.begin(), {Evidence::kEvent, "Autoscaler", Cite(why)});
    return;
  }
}

}  // namespace runlens
