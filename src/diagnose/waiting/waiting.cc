#include "diagnose/waiting/waiting.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/complaints.h"
#include "diagnose/own_trouble.h"
#include "diagnose/progress.h"
#include "diagnose/starting.h"
#include "diagnose/waiting/gangs.h"
#include "diagnose/waiting/kueue/admission.h"
#include "diagnose/waiting/kueue/kueue_message.h"
#include "diagnose/waiting/kueue/queue_setup.h"
#include "diagnose/waiting/nodes/scheduling.h"
#include "diagnose/waiting/nodes/volumes.h"
#include "diagnose/waiting/refusals.h"
#include "diagnose/wordings.h"
#include "diagnose/words.h"
#include "inventory/waiting_since.h"
#include "kinds/run_kind.h"
#include "model/priority_class.h"

namespace runlens {
namespace {

using Rule = std::optional<Verdict> (*)(Inquiry&);

// A wait for admission and the wait for nodes after it are each timed by themselves. Not set if it is not known.
Time StageBeganAt(const Run& run) {
  for (const WorkloadPtr& workload : run.workloads) {
    if (!workload->is_admitted() && !workload->is_finished()) return WaitingSince(*workload);
  }
  Time since;
  for (const RunPod& member : run.pods) {
    const Time created_at = member.pod->created_at;
    if (member.health == PodHealth::kUnbound && (!IsSet(since) || created_at < since)) since = created_at;
  }
  const Condition* suspended = run.root == nullptr ? nullptr : run.root->FindCondition("Suspended");
  if (!IsSet(since) && suspended != nullptr) since = suspended->changed_at;
  // A pod that is missing from a run which has others can have gone at any time.
  return IsSet(since) || !run.pods.empty() ? since : run.created_at;
}

std::optional<Verdict> GroupIsIncomplete(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const std::int64_t present = CountPresent(run);
  if (run.kind != "PodGroup" || present >= run.pods_wanted) return std::nullopt;
  const std::string count = fmt::format("{} of its {} exist", present, Count(run.pods_wanted, "pod"));
  Verdict verdict =
      WaitVerdict(inquiry, Cause::kPodGroupIncomplete, "only " + count, "waiting for the rest of its group", count);
  verdict.next_steps = {Say("It joins its queue once you create the other {} with kueue.x-k8s.io/pod-group-name={}.",
                            Count(run.pods_wanted - present, "pod"), run.name)};
  return verdict;
}

Text PrebuiltWorkloadName(const Run& run) {
  if (run.root == nullptr) return {};
  return run.root->AnnotationOrLabel("kueue.x-k8s.io/prebuilt-workload-name");
}

// Kueue makes no Workload for such a run: it adopts the one that is named.
Verdict AwaitsPrebuiltWorkload(Inquiry& inquiry, const Text& name) {
  const bool exists = inquiry.snapshot.Find<Workload>(inquiry.run.ns, name) != nullptr;
  const Phrase reason = Say("its prebuilt Workload {} {}", name, exists ? "is not yet tied to it" : "does not exist");
  Verdict verdict = WaitVerdict(inquiry, Cause::kQueued, reason, "queued", reason);
  if (exists) SuspectKueue(inquiry, inquiry.run.created_at, verdict);
  if (!exists) verdict.next_steps = {"It joins its queue by itself once that Workload is created."};
  return verdict;
}

// Kueue makes no Workload, and says nothing, if the class does not exist.
Verdict PriorityClassIsUnseen(const Inquiry& inquiry, const Text& name, Verdict queued) {
  if (!inquiry.snapshot.IsComplete(Kind::kWorkloadPriorityClass)) {
    queued.next_steps = {Say("Check that the WorkloadPriorityClass {} exists. If it does not, Kueue creates no "
                             "Workload and reports no error.",
                             name),
                         Kubectl("get", "workloadpriorityclass", name)};
    return queued;
  }
  const Phrase reason = Say("its WorkloadPriorityClass {} does not exist", name);
  Verdict verdict = WaitVerdict(inquiry, Cause::kInvalidSpec, reason, "kept out of its queue",
                                Say("{}, so Kueue creates no Workload for it", reason));
  verdict.culprit = Reference{"WorkloadPriorityClass", {}, name};
  if (inquiry.is_brief()) return verdict;
  std::vector<std::string> names;
  for (const WorkloadPriorityClass* other : inquiry.snapshot.All<WorkloadPriorityClass>())
    names.push_back(other->name.str());
  if (!names.empty()) verdict.evidence.push_back({Evidence::kQueue, "Existing classes", ListInWords(names, 8)});
  verdict.next_steps = {MendOrResubmit(inquiry.run, "with a class that exists"),
                        InPlace("Or have that class created.")};
  return verdict;
}

// Suspended or gated for Kueue, which has not got as far as a Workload that waits.
Verdict AwaitsKueue(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const auto inactive = std::ranges::find(run.workloads, false, &Workload::active);
  if (inactive != run.workloads.end()) {
    const Phrase reason = Say("its Workload {} is deactivated", (*inactive)->name);
    return WaitVerdict(inquiry, Cause::kQueued, reason, "waiting for one of its pods", reason);
  }
  const auto admitted = std::ranges::find_if(run.workloads, &Workload::is_admitted);
  const bool is_admitted = admitted != run.workloads.end();
  if (!is_admitted && !run.local_queue.empty()) {
    if (std::optional<Verdict> missing = LocalQueueIsMissing(inquiry, run.local_queue, nullptr))
      return *std::move(missing);
  }
  if (!inquiry.snapshot.WasRead(Kind::kWorkload, run.ns)) return ExplainFromEvents(inquiry);
  if (const Text prebuilt = PrebuiltWorkloadName(run); run.workloads.empty() && !prebuilt.empty())
    return AwaitsPrebuiltWorkload(inquiry, prebuilt);
  const std::string_view state =
      is_admitted ? "admitted, but Kueue has not resumed it" : "Kueue has created no Workload for it";
  Verdict verdict = WaitVerdict(inquiry, Cause::kQueued, state, "queued", state);
  const Text& priority = run.labels().Get("kueue.x-k8s.io/priority-class");
  if (!is_admitted && !priority.empty() && inquiry.snapshot.Find<WorkloadPriorityClass>({}, priority) == nullptr)
    return PriorityClassIsUnseen(inquiry, priority, std::move(verdict));
  if (!is_admitted) {
    SuspectKueue(inquiry, run.created_at, verdict);
  } else if (!inquiry.is_brief() &&
             inquiry.snapshot.now() - (*admitted)->TrueCondition("Admitted")->changed_at > 1min) {
    AddComplaint(inquiry, "queued", verdict);
    verdict.next_steps = {"It holds its quota meanwhile. Kueue's log says why it could not update the run."};
  }
  return verdict;
}

std::optional<Verdict> IsSuspended(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const Owner* root = As<Owner>(run.root.get());
  const bool is_paused = run.typed_kind() == "job" && run.pods_wanted == 0 && run.pods.empty() && root != nullptr &&
                         !root->pod_sets.empty() && root->pod_sets.front().count == 0;
  if (!run.suspended && !is_paused) return std::nullopt;
  if (!is_paused && (!run.local_queue.empty() || !run.workloads.empty())) return AwaitsKueue(inquiry);
  Verdict verdict =
      WaitVerdict(inquiry, Cause::kSuspendedByUser, is_paused ? "its parallelism is 0" : "suspended, and in no queue",
                  "suspended", is_paused ? "its parallelism is 0" : "it is in no queue, so nothing will resume it");
  const bool has_run_policy = root != nullptr && root->group == "kubeflow.org";
  std::string_view change = has_run_policy ? R"({"runPolicy":{"suspend":false}})" : R"({"suspend":false})";
  if (is_paused) change = R"({"parallelism":1})";
  verdict.next_steps = {
      "It can be resumed, with no need to submit it again.",
      Kubectl("patch", run.typed_kind(), run.name, run.ns) + Say(R"( --type merge -p '{"spec":{}}')", change)};
  return verdict;
}

std::optional<Verdict> RolloutIsPaused(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const Owner* root = As<Owner>(run.root.get());
  if (root == nullptr || !root->paused || !run.pods.empty()) return std::nullopt;
  Verdict verdict = WaitVerdict(inquiry, Cause::kSuspendedByUser, "its rollout is paused", "paused",
                                "it creates no pods until it is resumed");
  verdict.next_steps = {"It can be resumed, with no need to submit it again.",
                        Kubectl("rollout resume", run.typed_kind(), run.name, run.ns)};
  return verdict;
}

std::optional<Verdict> PodsAreGated(Inquiry& inquiry) {
  for (const RunPod& member : inquiry.run.pods) {
    const std::vector<Text>& gates = member.pod->spec->scheduling_gates;
    if (member.health != PodHealth::kUnbound || !member.is_current || gates.empty()) continue;
    if (std::ranges::count(gates, "kueue.x-k8s.io/admission") > 0) return AwaitsKueue(inquiry);
    const Phrase reason = Say("held by scheduling gate {}", Join(gates, ", "));
    Verdict verdict = WaitVerdict(inquiry, Cause::kQueued, reason, "gated", Say("its pods are {}", reason));
    verdict.next_steps = {"It starts by itself once the controller that set the gate removes it."};
    return verdict;
  }
  return std::nullopt;
}

// What the run's other pods, or its own status, say about the pods that are missing.
Phrase ExplainAbsence(const Run& run) {
  for (const RunPod& member : run.pods) {
    const Condition* disruption = member.pod->TrueCondition("DisruptionTarget");
    if (member.is_current && member.pod->is_deleting() && disruption != nullptr) {
      return Say("; {} is being taken away ({})", member.pod->name, disruption->reason);
    }
    if (KindOf(run).starts_pods_in_order && member.is_current && !member.pod->is_ready()) {
      return Say("; the next waits for {}, which is not ready", member.pod->name);
    }
  }
  const Owner* root = As<Owner>(run.root.get());
  if (root != nullptr && !root->gang_queue.empty() && run.pods.empty())
    return Say("; its operator creates none until Volcano lets its PodGroup into queue {}", root->gang_queue);
  // A message that tells of trouble is quoted among the evidence.
  const bool is_news = root != nullptr && !root->message.empty() && !SoundsLikeTrouble(root->reason, root->message);
  return is_news ? Say("; it says: {}", Cite(root->message)) : Phrase();
}

Verdict PodsAreMissing(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const bool sees_pods = inquiry.snapshot.WasRead(Kind::kPod, run.ns) || !run.pods.empty();
  const std::int64_t present = CountPresent(run);
  Phrase reason = sees_pods ? run.pods.empty() ? "it has no pod yet" : "it has no replacement pod yet"
                            : "its status shows no running pod, and its pods were not read";
  if (present > 0) reason = Say("it has only {} of its {}", present, Count(run.pods_wanted, "pod"));
  const Phrase explanation = ExplainAbsence(run);
  reason += explanation;
  Verdict verdict = WaitVerdict(inquiry, Cause::kQueued, reason, "waiting for its pods", reason);
  AddComplaint(inquiry, "waiting for its pods", verdict);
  if (inquiry.is_brief()) return verdict;
  if (verdict.evidence.empty()) AddWhatStartsSlowly(inquiry, kUsualStart, verdict);
  if (!inquiry.snapshot.WasRead(Kind::kEvent, run.ns)) {
    verdict.errors.emplace_back("events were not read, so it is not known whether its pods are being refused");
  } else if (run.pods.empty() && sees_pods && explanation.empty() && verdict.evidence.empty() &&
             inquiry.snapshot.now() - StageBeganAt(run) > 1min) {
    verdict.next_steps = {"No condition or event says why. Its controller's log may have the reason."};
  }
  return verdict;
}

// Its other pods can be waiting for this one.
std::optional<Verdict> PodCannotMount(Inquiry& inquiry) { return MountFails(inquiry); }

// In the order in which a run meets them. First match wins.
constexpr Rule kRules[] = {AwaitsAdmission,    GroupIsIncomplete, IsSuspended,     PodsAreRefused,    GangIsHeld,
                           PodsAreUnscheduled, PodsAreGated,      RolloutIsPaused, ExplainOwnTrouble, PodCannotMount};

}  // namespace

Phrase WaitSentence(const Inquiry& inquiry, const Phrase& state, const Phrase& detail) {
  return Say("{} is {}{}: {}.", NameItself(inquiry.run), state, Since(StageBeganAt(inquiry.run), inquiry.snapshot),
             detail);
}

Verdict WaitVerdict(const Inquiry& inquiry, Cause cause, Phrase reason, std::string_view state, const Phrase& detail) {
  Verdict verdict{.cause = cause, .reason = std::move(reason)};
  if (!inquiry.is_brief()) verdict.summary = WaitSentence(inquiry, state, detail);
  return verdict;
}

Verdict ExplainWait(Inquiry& inquiry) {
  for (const Rule rule : kRules) {
    if (std::optional<Verdict> verdict = rule(inquiry)) return *std::move(verdict);
  }
  return PodsAreMissing(inquiry);
}

}  // namespace runlens
