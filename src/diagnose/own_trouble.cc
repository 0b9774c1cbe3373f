#include "diagnose/own_trouble.h"

#include <algorithm>
#include "base/text/strings.h"
#include "diagnose/complaints.h"
#include "diagnose/failed/failure.h"
#include "diagnose/logs/log_evidence.h"
#include "diagnose/starting.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/wordings.h"
#include "diagnose/words.h"
#include "kinds/run_kind.h"

namespace runlens {

namespace {

bool TellsOfRecreation(const Event& event) {
  const std::string_view reason = event.reason;
  return Contains(reason, "Recreat") || reason.ends_with("Restarting") ||
         (reason.starts_with("Deleted") && Contains(event.message, "Failed"));
}

// Its pods are all that could show a failure, and they are much younger than it is.
bool HasFreshPods(const Run& run, Time now) {
  constexpr Duration kFresh = 10min;
  const auto is_fresh = [&](const RunPod& member) {
    return now - member.pod->created_at < kFresh && member.pod->created_at - run.created_at > 1min;
  };
  return std::ranges::any_of(run.pods, is_fresh);
}

}  // namespace

std::optional<Verdict> ExplainOwnTrouble(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const std::optional<OwnTrouble> own = FindOwnTrouble(run, inquiry.snapshot.now());
  if (!own || own->lifecycle != run.lifecycle) return std::nullopt;
  if (run.lifecycle > Lifecycle::kWaiting)
    return Verdict{own->cause, own->reason, Say("{} is {}.", NameItself(run), own->reason)};
  const bool is_vague = own->cause == Cause::kUnknown || own->cause == Cause::kQueued;
  const std::optional<Gist> gist = is_vague ? GistOf("", own->message) : std::nullopt;
  const Cause cause = gist ? gist->cause : own->cause;
  const Phrase reason = gist ? Say("{}: {}", own->reason, gist->reason) : Phrase(own->reason);
  Verdict verdict = run.lifecycle == Lifecycle::kFailed ? FailureVerdict(inquiry, cause, reason, reason)
                                                        : WaitVerdict(inquiry, cause, reason, "waiting", reason);
  if (!own->message.empty()) verdict.evidence.push_back({Evidence::kOwner, "It says", CiteStatus(own->message)});
  // Its events and its children often have the detail that a status leaves out.
  const std::optional<Complaint> more = inquiry.is_brief() ? std::nullopt : FindComplaint(inquiry, own->message);
  if (more) verdict.evidence.push_back(more->evidence);
  verdict.next_steps = {Kubectl("describe", run.typed_kind(), run.name, run.ns)};
  return verdict;
}

std::optional<Verdict> PodsKeepBeingRecreated(Inquiry& inquiry) {
  constexpr std::int64_t kSeveral = 3;
  constexpr Duration kRecent = 15min;
  const Run& run = inquiry.run;
  const Time now = inquiry.snapshot.now();
  if (inquiry.is_brief() || run.final || run.suspended || run.lifecycle == Lifecycle::kFailed || run.owners.empty() ||
      KindOf(run).is_built_in || !HasFreshPods(run, now))
    return std::nullopt;

  // One message is one group or pod: many that were each made again once are no loop.
  for (const Event* event : inquiry.AllEventsOf(*run.owners.front())) {
    const bool is_often = event->count >= kSeveral && event->last_at - event->first_at < event->count * 2 * kRecent;
    if (!TellsOfRecreation(*event) || !is_often || now - event->last_at > kRecent) continue;
    inquiry.lifecycle = Lifecycle::kFailed;
    const Phrase reason = Say("its {} has deleted and recreated its pods {} times", run.kind, event->count);
    Verdict verdict = FailureVerdict(inquiry, Cause::kCrashLoop, reason, reason);
    verdict.evidence = {EvidenceOf(*event, inquiry.snapshot)};
    AddWhatStartsSlowly(inquiry, 0s, verdict);
    verdict.next_steps = {"The pods that failed are gone, with their logs. To see the next failure:",
                          RunlensCommand("logs", run, inquiry.snapshot) + " -f"};
    return verdict;
  }
  return std::nullopt;
}

}  // namespace runlens
