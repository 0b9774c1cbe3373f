#include "diagnose/waiting/kueue/admission.h"

#include <algorithm>
#include <utility>

#include "base/text/wording.h"
#include "diagnose/complaints.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/kueue/evictions.h"
#include "diagnose/waiting/kueue/queue_setup.h"
#include "diagnose/waiting/kueue/quota.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"
#include "queues/fair_usage.h"
#include "queues/refusal.h"

namespace runlens {
namespace {

std::optional<Verdict> AwaitsCheck(const Applicant& applicant) {
  const Workload& workload = applicant.workload;
  if (!workload.holds_quota()) return std::nullopt;
  Amount gpus = 0;
  for (const PodSetAssignment& assignment : workload.assignments)
    gpus = SaturatingAdd(gpus, CountGpus(assignment.usage));
  const Phrase holds =
      Say("holds {} in queue {}", gpus > 0 ? Count(gpus, "GPU") : "quota", NameClusterQueue(workload.cluster_queue));
  std::vector<std::string> names;
  std::vector<Evidence> evidence;
  for (const CheckState& check : workload.checks) {
    if (check.state == "Ready") continue;
    names.push_back(check.name.str());
    const auto* object = applicant.inquiry.snapshot.Find<AdmissionCheck>({}, check.name);
    evidence.push_back(
        {Evidence::kWorkload, "Check",
         Say("{} is {}{}{}{}", check.name, check.state, Since(check.changed_at, applicant.inquiry.snapshot),
             AboutQuota(object == nullptr ? "" : "; its controller is " + object->controller.str()),
             check.message.empty() ? "" : ": " + Cite(check.message))});
  }
  const Condition* admitted = workload.FindCondition("Admitted");
  if (names.empty() && admitted != nullptr && admitted->reason == "PendingDelayedTopologyRequests") {
    const Phrase reason = Say("{}, but has no place in the topology yet", holds);
    Verdict verdict = applicant.Blame(Cause::kTopologyUnsatisfied, reason, "waiting for room", Say("it {}", reason));
    if (const std::optional<Complaint> complaint = FindComplaint(applicant.inquiry))
      verdict.evidence = {complaint->evidence};
    return verdict;
  }
  if (names.empty()) {
    const Phrase state = Say("{}, but is not admitted yet", holds);
    Verdict verdict = WaitVerdict(applicant.inquiry, Cause::kQueued, state, "queued", Say("it {}", state));
    SuspectKueue(applicant.inquiry, workload.TrueCondition("QuotaReserved")->changed_at, verdict);
    return verdict;
  }
  std::ranges::sort(names);
  Verdict verdict =
      applicant.Blame(Cause::kAdmissionCheckPending, Say("waits for check {}; {}", ListInWords(names), holds),
                      "waiting for an admission check", Say("it {}, but {} has not passed", holds, ListInWords(names)));
  verdict.evidence = std::move(evidence);
  verdict.next_steps = {
      "It starts by itself once the check's controller marks it Ready; submitting again would not help.",
      Kubectl("describe", "admissioncheck", names.front())};
  return verdict;
}

std::optional<Verdict> IsHeldBack(const Applicant& applicant) {
  const Text& gates = applicant.workload.annotations.Get("kueue.x-k8s.io/admission-gated-by");
  if (gates.empty() && applicant.refusal().reason != "OnHold") return std::nullopt;
  const Phrase reason =
      gates.empty() ? Phrase("on hold, and so not in the queue") : Say("kept out of the queue by {}", gates);
  return WaitVerdict(applicant.inquiry, Cause::kQueued, reason, "gated", Say("it is {}", reason));
}

// First match wins: what has to be mended comes before what passes by itself.
constexpr std::optional<Verdict> (*kAdmissionRules[])(const Applicant&) = {
    IsBeingEvicted,        AwaitsCheck, LocalQueueIsUnusable, ClusterQueueIsUnusable,
    NamespaceIsNotAllowed, IsHeldBack,  WasPreempted,
};

bool IsHeldByKueue(const WorkloadPtr& workload) {
  return workload->active && !workload->is_finished() &&
         (!workload->is_admitted() || workload->TrueCondition("Evicted") != nullptr);
}

}  // namespace

Phrase Applicant::NameQueue() const {
  // A table's rows have no use for references.
  if (inquiry.is_brief()) return cluster_queue_name.empty() ? workload.local_queue : cluster_queue_name;
  return cluster_queue_name.empty() ? NameLocalQueue(workload.ns, workload.local_queue)
                                    : NameClusterQueue(cluster_queue_name);
}

const Condition& Applicant::refusal() const { return RefusalConditionOf(workload); }

bool Applicant::is_ordered_by_usage() const {
  if (cluster_queue == nullptr || !cluster_queue->orders_by_usage()) return false;
  return std::ranges::any_of(inquiry.surroundings.order().LocalQueuesOf(cluster_queue_name), ReportsUsage);
}

Verdict Applicant::Blame(Cause cause, Phrase reason, std::string_view state, const Phrase& detail) const {
  Verdict verdict = WaitVerdict(inquiry, cause, std::move(reason), state, detail);
  if (!cluster_queue_name.empty()) verdict.culprit = ReferToClusterQueue(cluster_queue_name);
  return verdict;
}

std::string Applicant::Place() const {
  QueueOrder& order = inquiry.surroundings.order();
  const std::optional<std::size_t> index = order.PositionOf(workload);
  if (!index) return "";
  return fmt::format("{} of {}", Ordinal(static_cast<std::int64_t>(*index) + 1),
                     order.CountPending(cluster_queue_name));
}

Phrase Applicant::PlaceAside() const {
  const std::string place = Place();
  return AboutQuota(place.empty() ? "" : "; " + place);
}

std::optional<Verdict> AwaitsAdmission(Inquiry& inquiry) {
  // Of several, as for a Deployment's pods, the one that is next in line speaks for all.
  const Workload* first = nullptr;
  for (const WorkloadPtr& workload : inquiry.run.workloads) {
    if (IsHeldByKueue(workload) && (first == nullptr || QueueEntry::Pending(*workload) < QueueEntry::Pending(*first))) {
      first = workload.get();
    }
  }
  if (first == nullptr) return std::nullopt;
  Applicant applicant{inquiry, *first, inquiry.snapshot.Find<LocalQueue>(first->ns, first->local_queue)};
  applicant.cluster_queue_name = inquiry.surroundings.order().ClusterQueueOf(*first);
  applicant.cluster_queue = inquiry.snapshot.Find<ClusterQueue>({}, applicant.cluster_queue_name);
  for (const auto rule : kAdmissionRules) {
    if (std::optional<Verdict> verdict = rule(applicant)) return verdict;
  }
  return ExplainQuota(applicant);
}

void SuspectKueue(const Inquiry& inquiry, Time since, Verdict& verdict) {
  if (inquiry.is_brief() || inquiry.snapshot.now() - since < 1min) return;
  if (const std::optional<Complaint> complaint = FindComplaint(inquiry))
    return verdict.evidence.push_back(complaint->evidence);
  Time last_served_at;
  inquiry.snapshot.ForEachObject(Kind::kClusterQueue, [&](const Object& queue) {
    const std::span<const QueueEntry> holders = inquiry.snapshot.QuotaHolders(queue.name);
    const Condition* reserved = holders.empty() ? nullptr : holders.back().workload->TrueCondition("QuotaReserved");
    if (reserved != nullptr) last_served_at = std::max(last_served_at, reserved->changed_at);
  });
  if (last_served_at > since) {
    verdict.next_steps = {
        "Kueue has admitted other runs since then, so it is up. Its log may say why it skips this one."};
    return;
  }
  verdict.next_steps = {
      "None of the runs that were read has been given quota since then, so Kueue's controller may be down.",
      Kubectl("get", "pods", "", "kueue-system")};
}

}  // namespace runlens
