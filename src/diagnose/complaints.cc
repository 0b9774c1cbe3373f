#include "diagnose/complaints.h"

#include <fmt/core.h>
#include <algorithm>
#include <functional>
#include <set>
#include <tuple>
#include "base/text/strings.h"
#include "diagnose/logs/log_evidence.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/wordings.h"
#include "diagnose/words.h"
#include "inventory/lifecycle.h"
#include "kinds/run_kind.h"

namespace runlens {

namespace {

// Each one costs a request.
constexpr std::size_t kMostLookedInto = 6;

// Most conditions that are False are so in the normal course of things, and only some are bad when True.
bool IsBad(const Condition& condition) {
  constexpr std::string_view kBadTypes[] = {"Fail",     "Error",   "Unhealthy",    "Stalled",
                                            "Degraded", "Invalid", "Unschedulable"};
  const bool is_bad_type = std::ranges::any_of(kBadTypes, [&](auto word) { return Contains(condition.type, word); });
  if (condition.is_true() || is_bad_type) return condition.is_true() && is_bad_type;
  return SoundsLikeTrouble(condition.reason, condition.message);
}

class Complaints {
 public:
  Complaints(const Inquiry& inquiry, bool may_look_up, std::string_view known)
      : inquiry_(&inquiry), known_(known), may_look_up_(may_look_up && !inquiry.is_brief()) {
    for (const RunPod& member : inquiry.run.pods) newest_pod_at_ = std::max(newest_pod_at_, member.pod->created_at);
  }

  void AddOwner(const Owner& owner, bool heeds_message) {
    AddConditions(owner, owner.type);
    for (const PartStatus& part : owner.parts) AddStatus(owner.type, "", part.message, part.ended_at, part.name);
    if (heeds_message || SoundsLikeTrouble(owner.reason, owner.message))
      AddStatus(owner.type, owner.reason, owner.message, {});
  }

  void AddConditions(const Object& of, const Text& label) {
    for (const Condition& condition : of.conditions) {
      if (IsBad(condition)) AddStatus(label, condition.reason, condition.message, condition.changed_at);
    }
  }

  void AddEventsAndChildren(const Object& subject) {
    const bool looks = may_look_up_ && ++looked_into_ <= kMostLookedInto;
    const std::vector<const Event*> events =
        looks ? inquiry_->AllEventsOf(subject) : inquiry_->snapshot.EventsOf(subject);
    AddEvents(events);
    if (!looks) return;
    AddEventsOfDeletedPods(subject, events);
    for (const LookedUp& child : inquiry_->lookups->Get(LookupOf(Lookup::What::kChildren, subject))) {
      const Owner* owner = As<Owner>(child.object.get());
      if (owner == nullptr) continue;
      AddOwner(*owner, false);
      AddEvents(inquiry_->snapshot.EventsOf(*owner));
    }
  }

  // What keeps a pod from its node or from its start. The scheduler's events only repeat the pod's condition.
  void AddStuckPod(const Pod& pod) {
    std::vector<const Event*> events = inquiry_->snapshot.EventsOf(pod);
    std::erase_if(events,
                  [](const Event* e) { return e->reason == "FailedScheduling" || e->reason == "Unschedulable"; });
    AddEvents(events);
  }

  std::optional<Complaint> Best() && {
    if (best_ && !inquiry_->is_brief()) best_->evidence = make_evidence_();
    return std::move(best_);
  }

 private:
  // Words that tell a cause come first. Then a status, which is the present; then a Warning; then the newest.
  using Rank = std::tuple<bool, bool, bool, Time, std::string_view>;

  void AddStatus(const Text& label, std::string_view reason, std::string_view message, Time at, const Text& part = {}) {
    if (!Beats(reason, message, at, true, true)) return;
    make_evidence_ = [=] {
      return Evidence{Evidence::kOwner, label.str(),
                      part.empty() ? Phrase(CiteStatus(message)) : Say("{}: {}", part, CiteStatus(message))};
    };
  }

  void AddEvents(const std::vector<const Event*>& events) {
    for (const Event* event : events) {
      if (event->last_at >= newest_pod_at_ &&
          Beats(event->reason, event->message, event->last_at, false, event->is_warning))
        Quote(*event);
    }
  }

  void Quote(const Event& event) {
    const bool is_of_pod = event.subject_kind == "Pod";
    const bool is_gone = is_of_pod && inquiry_->snapshot.FindByUid(event.subject_uid) == nullptr;
    if (best_) best_->is_of_deleted_pod = is_gone;
    make_evidence_ = [&event, is_of_pod, is_gone, this] {
      Evidence evidence = EvidenceOf(event, inquiry_->snapshot);
      if (is_of_pod)
        evidence.text = Say("of {}pod {}: {}", is_gone ? "deleted " : "", event.subject_name, evidence.text);
      return evidence;
    };
  }

  // A pod's events outlive it by an hour.
  void AddEventsOfDeletedPod(const Text& name, Time made_at) {
    const Run& run = inquiry_->run;
    const auto is_it = [&](const RunPod& member) { return member.pod->name == name; };
    if (name.empty() || std::ranges::any_of(run.pods, is_it) || !deleted_pods_.insert(name).second ||
        deleted_pods_.size() > kMostLookedInto)
      return;
    std::vector<const Event*> events = inquiry_->lookups->EventsOf("Pod", run.ns, name);
    // What held a pod up before it started is past, and so is what befell one long before the run ended.
    Time since = std::max(made_at, IsSet(run.completed_at) ? run.completed_at - 10min : Time{});
    for (const Event* event : events) since = event->reason == "Started" ? std::max(since, event->first_at) : since;
    std::erase_if(events, [&](const Event* event) { return event->last_at < since; });
    AddEvents(events);
  }

  // Most controllers name each pod that they make in an event. The others number them by role.
  void AddEventsOfDeletedPods(const Object& subject, const std::vector<const Event*>& events) {
    for (const Event* event : events) AddEventsOfDeletedPod(After(event->message, "Created pod: "), event->first_at);
    const Owner* owner = As<Owner>(&subject);
    if (owner == nullptr || !inquiry_->run.final || KindOf(*owner).wants != RunKind::Wants::kEachOnce) return;
    for (const PodSet& set : owner->pod_sets) {
      for (int index = 0; index < std::min(set.count, 2); ++index)
        AddEventsOfDeletedPod(fmt::format("{}-{}-{}", owner->name, set.name, index), owner->created_at);
    }
  }

  bool Beats(std::string_view reason, std::string_view message, Time at, bool is_status, bool is_warning) {
    const bool is_known = !known_.empty() && (Contains(known_, message) || Contains(message, known_));
    if (message.empty() || is_known || IsRoutine(message)) return false;
    const std::optional<Gist> gist = GistOf(reason, message);
    if (!is_warning && !gist && !SoundsLikeTrouble(reason, message)) return false;
    const Rank rank{gist.has_value(), is_status, is_warning, at, message};
    if (best_ && rank <= rank_) return false;
    rank_ = rank;
    best_ = {gist ? gist->cause : Cause::kUnknown, gist ? gist->reason : "", {}, is_status, at};
    return true;
  }

  const Inquiry* inquiry_;
  std::string_view known_;
  bool may_look_up_;
  std::size_t looked_into_ = 0;
  std::set<Text> deleted_pods_;
  Time newest_pod_at_;
  Rank rank_;
  std::optional<Complaint> best_;
  std::function<Evidence()> make_evidence_;
};

std::optional<Complaint> GatherComplaints(const Inquiry& inquiry, bool may_look_up, std::string_view known = {}) {
  const Run& run = inquiry.run;
  Complaints all(inquiry, may_look_up, known);
  // The root first, as only the first few are looked into.
  const auto add_owner = [&](const OwnerPtr& owner) {
    all.AddOwner(*owner, run.final);
    all.AddEventsAndChildren(*owner);
  };
  if (!run.owners.empty()) add_owner(run.owners.front());
  for (const WorkloadPtr& workload : run.workloads) all.AddEventsAndChildren(*workload);
  if (const Gang* gang = MayWaitAsGang(run) ? inquiry.surroundings.gangs().GangOf(run) : nullptr) {
    if (gang->phase != "Running") all.AddConditions(*gang, "PodGroup");
    all.AddEventsAndChildren(*gang);
  }
  for (std::size_t i = 1; i < run.owners.size(); ++i) add_owner(run.owners[i]);
  for (const RunPod& member : run.pods) {
    if (member.is_current && member.health < PodHealth::kRunning) all.AddStuckPod(*member.pod);
  }
  return std::move(all).Best();
}

}  // namespace

std::optional<Complaint> FindComplaint(const Inquiry& inquiry, std::string_view known) {
  return GatherComplaints(inquiry, true, known);
}

std::optional<Complaint> FindListedComplaint(const Inquiry& inquiry) { return GatherComplaints(inquiry, false); }

void AddComplaint(const Inquiry& inquiry, std::string_view state, Verdict& verdict, std::string_view known) {
  const std::optional<Complaint> complaint = FindComplaint(inquiry, known);
  if (!complaint) return;
  constexpr Cause kOfWaiting[] = {Cause::kInvalidSpec, Cause::kResourceQuotaExceeded, Cause::kPodCreationDenied,
                                  Cause::kScaleUpFailed};
  if (std::ranges::count(kOfWaiting, complaint->cause) > 0 && !complaint->is_of_deleted_pod) {
    verdict.cause = complaint->cause;
    verdict.reason = complaint->reason;
    verdict.summary = WaitVerdict(inquiry, verdict.cause, verdict.reason, state, verdict.reason).summary;
  }
  if (!inquiry.is_brief()) verdict.evidence.insert(verdict.evidence.begin(), complaint->evidence);
}

void AddReasonOfSetback(const Inquiry& inquiry, Verdict& verdict) {
  const Cause cause = verdict.cause;
  const auto has_checks = [](const WorkloadPtr& workload) { return !workload->checks.empty(); };
  const bool is_by_check = std::ranges::any_of(inquiry.run.workloads, has_checks) &&
                           (cause == Cause::kAdmissionCheckPending || cause == Cause::kDeactivated);
  if (inquiry.is_brief() || (!is_by_check && cause != Cause::kEvicted)) return;
  const std::optional<Complaint> complaint = FindComplaint(inquiry);
  if (!complaint || (!complaint->is_status && complaint->cause == Cause::kUnknown && !complaint->is_of_deleted_pod))
    return;
  if (complaint->cause == Cause::kScaleUpFailed && cause != Cause::kDeactivated) {
    verdict.cause = Cause::kScaleUpFailed;
    verdict.reason = Say("{}; {}", complaint->reason, verdict.reason);
    verdict.summary =
        WaitVerdict(inquiry, verdict.cause, verdict.reason, "waiting for new nodes", verdict.reason).summary;
  }
  verdict.evidence.insert(verdict.evidence.begin(), complaint->evidence);
}

}  // namespace runlens
