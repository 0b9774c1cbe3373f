#include "diagnose/waiting/nodes/scale_up.h"

#include <algorithm>
#include "base/text/strings.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/wordings.h"
#include "diagnose/words.h"

namespace runlens {

namespace {

// The cluster autoscaler backs off for up to 30 minutes. Whatever still holds is said again within that time.
constexpr Duration kAutoscalerMemory = 35min;

// Karpenter lists every NodePool. Those that are of the wrong shape come first, and at length.
std::string_view TellingPart(const Event& event) {
  for (const std::string_view words : {"exceed limits for nodepool", "no instance type"}) {
    for (const std::string_view pool : Split(event.message, ';')) {
      if (Contains(pool, words)) return pool;
    }
  }
  return event.message;
}

struct AutoscalerWords {
  const Event* failure = nullptr;
  Gist gist;
  const Event* trigger = nullptr;  // It is adding a node.
  const Event* refusal = nullptr;  // No kind of node that it could add would do.
};

// Karpenter tells a pod which NodeClaim is meant for it, and only that claim hears that no instance could be had.
const Event* FindFailedLaunch(const Inquiry& inquiry, const Event& nomination) {
  const Text claim = Before(After(nomination.message, "nodeclaim/"), ",");
  if (claim.empty() || inquiry.is_brief()) return nullptr;
  const std::vector<const Event*> events = inquiry.lookups->EventsOf("NodeClaim", "default", claim);
  const auto failure = std::ranges::find_if(events, &Event::is_warning);
  return failure == events.end() ? nullptr : *failure;
}

AutoscalerWords ListenToAutoscaler(const Inquiry& inquiry, const Pod& pod) {
  AutoscalerWords said;
  int nominations = 0;
  for (const Event* event : inquiry.AllEventsOf(pod)) {
    if (inquiry.snapshot.now() - event->last_at > kAutoscalerMemory) break;
    const bool is_refusal =
        event->reason == "NotTriggerScaleUp" || event->message.view().starts_with("Failed to schedule pod");
    const bool has_last_word = said.failure == nullptr && said.trigger == nullptr && said.refusal == nullptr;
    const std::optional<Gist> gist =
        is_refusal || event->reason == "FailedScaleUp" ? GistOf(event->reason, TellingPart(*event)) : std::nullopt;
    if (event->reason == "TriggeredScaleUp" || event->reason == "Nominated") {
      const Event* failure =
          said.failure == nullptr && ++nominations <= 2 ? FindFailedLaunch(inquiry, *event) : nullptr;
      if (failure != nullptr) {
        said.failure = failure;
        said.gist = GistOf(failure->reason, failure->message).value_or(Gist{.reason = "adding a node has failed"});
      } else if (has_last_word) {
        said.trigger = event;
      }
    } else if (!gist || gist->cause != Cause::kScaleUpFailed) {
      if (has_last_word && is_refusal) said.refusal = event;
    } else if (is_refusal ? has_last_word : said.failure == nullptr || said.failure->reason != event->reason) {
      // A new try lifts a limit, but is no end to failures. And a failure says more than the back-off after it.
      said.failure = event;
      said.gist = *gist;
    }
  }
  return said;
}

// A machine that starts and never joins is replaced, again and again, with no word of failure.
Phrase DescribeNodesPromised(const Inquiry& inquiry, const Pod& pod, const Event& last) {
  constexpr Duration kTimeToJoin = 20min;
  Time first_at = last.first_at;
  for (const Event* event : inquiry.AllEventsOf(pod)) {
    if (event->reason == last.reason) first_at = std::min(first_at, event->first_at);
  }
  if (inquiry.snapshot.now() - first_at < kTimeToJoin) return "A node is being added for it.";
  return Say(
      "A node was first asked for{}, but no node that can run it has joined. Check that new nodes register, with their "
      "devices.",
      Ago(first_at, inquiry.snapshot));
}

}  // namespace

void AddWhatAutoscalerSays(const Inquiry& inquiry, const Pod& pod, Verdict& verdict) {
  if (verdict.cause == Cause::kQueued || verdict.cause == Cause::kVolumeUnavailable) return;
  const AutoscalerWords said = ListenToAutoscaler(inquiry, pod);
  const auto lead_with = [&](const Event& event) {
    verdict.evidence.insert(
        verdict.evidence.begin(),
        {event.subject_kind == "Pod" ? Evidence::kEvent : Evidence::kNode, "Autoscaler",
         Say("{}{}: {}", event.reason, Ago(event.last_at, inquiry.snapshot), Cite(TellingPart(event)))});
  };
  if (said.refusal != nullptr) lead_with(*said.refusal);
  if (said.trigger != nullptr) {
    lead_with(*said.trigger);
    verdict.next_steps = {InPlace(DescribeNodesPromised(inquiry, pod, *said.trigger))};
  }
  if (said.failure == nullptr) return;
  verdict.cause = Cause::kScaleUpFailed;
  verdict.reason += "; " + said.gist.reason;
  verdict.summary = WaitVerdict(inquiry, verdict.cause, verdict.reason, "waiting for a node", verdict.reason).summary;
  lead_with(*said.failure);
  verdict.next_steps = {
      InPlace("The autoscaler keeps trying. Fix the problem that it reports, or use another kind of node or zone.")};
}

}  // namespace runlens
