#include "diagnose/complaints.h"
#include <algorithm>
#include <tuple>
#include <vector>
#include "base/text/strings.h"
#include "diagnose/failed/failure.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "kinds/run_kind.h"

namespace runlens {

namespace {

struct Wording {
  std::string_view in_reason;
  std::string_view in_message;
  Cause cause;
  std::string_view what;
};

// The first match wins.
constexpr Wording kWordings[] = {
    {"", "exceeded quota: ", Cause::kResourceQuotaExceeded, "a ResourceQuota has no room for its pods"},
    {"", "\" is forbidden: ", Cause::kPodCreationDenied, "the API server refuses what it creates"},
    {"", "denied the request", Cause::kPodCreationDenied, "a webhook denies what it creates"},
    {"", "OOMKilled", Cause::kMemoryLimit, "a pod was killed for lack of memory"},
    {"", "(exit code ", Cause::kApplicationError, "a pod exited with an error"},
    {"NotSupported", "", Cause::kInvalidSpec, "it names something that its controller does not support"},
    {"NotFound", "", Cause::kInvalidSpec, "it names something that does not exist"},
    {"Validation", "", Cause::kInvalidSpec, "its controller refuses its spec"},
    {"Invalid", "", Cause::kInvalidSpec, "its controller refuses its spec"},
    {"", "invalid spec", Cause::kInvalidSpec, "its controller refuses its spec"},
};

// Most conditions that are False are so in the normal course of things, and these few are bad when True.
bool IsBad(const Condition& condition) {
  constexpr std::string_view kBadTypes[] = {"Failed",         "FailureTarget", "Unhealthy",
                                            "ReplicaFailure", "Stalled",       "Degraded"};
  if (condition.is_true()) return std::ranges::count(kBadTypes, condition.type.view()) > 0;
  return condition.status == "False" && (Contains(condition.reason, "Fail") || Contains(condition.reason, "Error"));
}

class Complaints {
 public:
  void Add(std::string_view reason, std::string_view message, Time at, Evidence evidence) {
    if (message.empty()) return;
    const auto* row = std::ranges::find_if(
        kWordings, [&](const Wording& w) { return Contains(reason, w.in_reason) && Contains(message, w.in_message); });
    const bool is_known = row != std::end(kWordings);
    // A status is the present, while an event can be anything that happened on the way.
    const Rank rank{is_known, evidence.source != Evidence::kEvent, at, message};
    if (best_ && rank <= rank_) return;
    rank_ = rank;
    best_ = {is_known ? row->cause : Cause::kUnknown, is_known ? row->what : "", std::move(evidence)};
  }
  const std::optional<Complaint>& best() const { return best_; }

 private:
  using Rank = std::tuple<bool, bool, Time, std::string_view>;

  Rank rank_;
  std::optional<Complaint> best_;
};

}  // namespace

std::optional<Complaint> FindComplaint(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  Time newest_pod_at;
  for (const RunPod& member : run.pods) newest_pod_at = std::max(newest_pod_at, member.pod->created_at);
  Complaints all;
  const auto add_events_of = [&](const Object& subject) {
    for (const Event* event : inquiry.snapshot.EventsOf(subject)) {
      if (event->last_at >= newest_pod_at)
        all.Add(event->reason, event->message, event->last_at, EvidenceOf(*event, inquiry.snapshot));
    }
  };
  for (const OwnerPtr& owner : run.owners) {
    const auto said = [&](const Phrase& words) { return Evidence{Evidence::kOwner, owner->type.str(), words}; };
    for (const Condition& condition : owner->conditions) {
      if (IsBad(condition))
        all.Add(condition.reason, condition.message, condition.changed_at, said(Cite(condition.message)));
    }
    for (const PartStatus& part : owner->parts)
      all.Add("", part.message, part.ended_at, said(Say("{}: {}", part.name, Cite(part.message))));
    if (run.final) all.Add(owner->reason, owner->message, Time(), said(Cite(owner->message)));
    add_events_of(*owner);
  }
  for (const WorkloadPtr& workload : run.workloads) add_events_of(*workload);
  return all.best();
}

std::optional<Verdict> ExplainOwnTrouble(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const std::optional<OwnTrouble> own = FindOwnTrouble(run, inquiry.snapshot.now());
  if (!own || own->lifecycle != run.lifecycle) return std::nullopt;
  if (run.lifecycle == Lifecycle::kEnded)
    return Verdict{own->cause, own->reason, Say("{} is {}.", NameItself(run), own->reason)};
  Verdict verdict = run.lifecycle == Lifecycle::kFailed
                        ? FailureVerdict(inquiry, own->cause, own->reason, own->reason)
                        : WaitVerdict(inquiry, own->cause, own->reason, "waiting", own->reason);
  if (!own->message.empty()) verdict.evidence.push_back({Evidence::kOwner, "It says", Cite(own->message)});
  verdict.next_steps = {Kubectl("describe", run.typed_kind(), run.name, run.ns)};
  return verdict;
}

}  // namespace runlens
