#include "diagnose/waiting/kueue/quota.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/kueue/kueue_message.h"
#include "diagnose/waiting/kueue/quota_forecast.h"
#include "diagnose/waiting/kueue/topology.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"
#include "queues/quota_fit.h"

namespace runlens {
namespace {

using Outcome = QuotaFit::Outcome;

// Cohorts can hold quota and have parents, so without them the sums would be wrong.
bool CanDoTheSums(const Applicant& applicant) {
  if (applicant.cluster_queue == nullptr) return false;
  const auto hides_cohorts = [](const Coverage& coverage) {
    return coverage.collection.kind == Kind::kCohort && coverage.state == Coverage::State::kUnread &&
           !coverage.error.message.empty();
  };
  return applicant.cluster_queue->cohort.empty() ||
         std::ranges::none_of(applicant.inquiry.snapshot.coverage(), hides_cohorts);
}

// Kueue can be set to ignore resources, which only its own words or sums reveal.
bool IsReallyUncovered(const Applicant& applicant, const QuotaFit& fit) {
  if (fit.uncovered.empty()) return false;
  const Text& message = applicant.refusal().message;
  // Kueue gets as far as that wait only with a Workload that fits.
  if (applicant.refusal().reason == "WaitingForPodsReady" || applicant.refusal().reason == "Waiting") return false;
  if (Contains(message, "couldn't assign flavors")) return Contains(message, "unavailable in ClusterQueue");
  return (!applicant.workload.requests.empty() || IsAccelerator(fit.uncovered.front())) &&
         !Contains(message, "topology");
}

Verdict Uncovered(const Applicant& applicant, const Text& resource) {
  const Text& queue = applicant.cluster_queue_name;
  Verdict verdict =
      applicant.Blame(Cause::kExceedsMaxQuota, Say("needs {}, which queue {} has no quota for", resource, queue),
                      "waiting in vain", Say("it requests {}, which queue {} does not cover", resource, queue));
  verdict.next_steps = {
      Say("Submit it again without {} or to another queue; or have an administrator add it to this one.", resource)};
  return verdict;
}

Verdict NoFlavor(const Applicant& applicant, const QuotaFit& fit) {
  const Phrase reason = Say("no flavor of queue {} suits its pods", applicant.cluster_queue_name);
  Verdict verdict = applicant.Blame(Cause::kFlavorMismatch, reason, "waiting in vain", reason);
  for (const std::string& objection : fit.objections) {
    if (verdict.evidence.size() < 4)
      verdict.evidence.push_back({Evidence::kQueue, verdict.evidence.empty() ? "Flavors" : "", objection});
  }
  verdict.next_steps = {
      MendOrResubmit(applicant.inquiry.run, "with a selector and tolerations that suit a flavor, or in another queue")};
  return verdict;
}

std::string InFlavor(const Applicant& applicant, const FlavorResource& of) {
  const auto has_choice = [](const ResourceGroup& group) { return group.flavors.size() > 1; };
  return std::ranges::any_of(applicant.cluster_queue->resource_groups, has_choice) ? " of flavor " + of.flavor.str()
                                                                                   : "";
}

void AddOtherShortages(const QuotaFit& fit, Verdict& verdict) {
  std::vector<Phrase> others;
  for (const QuotaFit::Shortage& shortage : std::span(fit.shortages).subspan(1)) {
    const Text& resource = shortage.of.resource;
    others.push_back(
        Say("{} ({} free)", AmountInWords(resource, shortage.need), FormatAmount(resource, shortage.available)));
  }
  if (!others.empty())
    verdict.evidence.push_back(
        {Evidence::kQueue, "Also short", Say("It needs {}.", Phrase::List(others)), Evidence::kOwnNamespace});
  if (!fit.objections.empty()) verdict.evidence.push_back({Evidence::kQueue, "Other flavors", fit.objections.front()});
}

Verdict NeverFits(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit) {
  const QuotaFit::Shortage& shortage = fit.shortages.front();
  const Text& resource = shortage.of.resource;
  const std::string need = AmountInWords(resource, shortage.need) + InFlavor(applicant, shortage.of);
  const std::string most = FormatAmount(resource, shortage.maximum);
  const Amount own = queue.QuotaOf(shortage.of).nominal;
  const std::string parts = shortage.maximum <= own
                                ? ""
                                : fmt::format(": its own {} and {} borrowed", FormatAmount(resource, own),
                                              FormatAmount(resource, shortage.maximum - own));
  Verdict verdict = applicant.Blame(
      Cause::kExceedsMaxQuota, Say("needs {}; queue {} can never give over {}", need, queue.name(), most),
      "waiting in vain",
      Say("it needs {}, and queue {} can never give more than {}{}", need, queue.name(), most, AboutQuota(parts)));
  AddOtherShortages(fit, verdict);
  const std::string smaller =
      shortage.maximum > 0 ? fmt::format("with at most {} in all, or ", AmountInWords(resource, shortage.maximum)) : "";
  verdict.next_steps = {MendOrResubmit(applicant.inquiry.run, smaller + "in a larger queue")};
  return verdict;
}

Verdict MustWait(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit) {
  const QuotaFit::Shortage& shortage = fit.shortages.front();
  const Text& resource = shortage.of.resource;
  const std::string need = AmountInWords(resource, shortage.need) + InFlavor(applicant, shortage.of);
  const std::string free = FormatAmount(resource, shortage.available);
  Verdict verdict = applicant.Blame(
      Cause::kWaitingForQuota,
      Say("needs {}, queue {} has {} free{}", need, queue.name(), free, applicant.PlaceAside()), "waiting for quota",
      fmt::format("it needs {}, queue {} has {} free, {} short", need, queue.name(), free,
                  FormatAmount(resource, shortage.need - shortage.available)));
  if (applicant.inquiry.is_brief()) return verdict;
  DescribeQuota(applicant, queue, shortage.of, verdict);
  AddOtherShortages(fit, verdict);
  DescribeThoseAhead(applicant, resource, verdict);
  Forecast(applicant, queue, fit, verdict);
  return verdict;
}

std::optional<Verdict> BlockedByHead(const Applicant& applicant, const QuotaNode& queue) {
  if (applicant.cluster_queue->strategy != "StrictFIFO") return std::nullopt;
  Inquiry& inquiry = applicant.inquiry;
  const Workload* first = inquiry.surroundings.order().HeadOf(queue.name());
  if (first == nullptr || first == &applicant.workload) return std::nullopt;
  const Workload& head = *first;
  const QuotaFit fit = FitToQuota(head, queue, inquiry.snapshot);
  const Condition* refusal = head.FindCondition("QuotaReserved");
  // A head that fits and was never refused is about to be admitted.
  if (fit.outcome == Outcome::kFits && (refusal == nullptr || !Contains(refusal->message, "couldn't assign")))
    return std::nullopt;

  const Phrase name = NameRunOf(head, inquiry.run, inquiry.snapshot);
  Verdict verdict = WaitVerdict(
      inquiry, Cause::kBlockedByQueueHead, Say("would fit, but {} blocks queue {}", name, queue.name()), "blocked",
      Say("it would fit, but queue {} is StrictFIFO and {}, at its head, does not", queue.name(), name));
  verdict.culprit = *name.Find<Reference>();
  if (inquiry.is_brief()) return verdict;
  if (!fit.shortages.empty()) {
    const QuotaFit::Shortage& shortage = fit.shortages.front();
    const Text& resource = shortage.of.resource;
    verdict.evidence.push_back(
        {Evidence::kQueue, "The head",
         AboutRunsIn(head.ns, fmt::format("It needs {}, with {} free.", AmountInWords(resource, shortage.need),
                                          FormatAmount(resource, shortage.available)))});
    DescribeQuota(applicant, queue, shortage.of, verdict);
  }
  const bool never_fits = fit.outcome > Outcome::kMustWait;
  verdict.next_steps.emplace_back(
      Say(never_fits ? "{} can never fit. This run moves up in place once that is deleted or deactivated."
                     : "It moves up in place once {} is admitted or withdrawn; a higher priority would pass it.",
          name));
  if (const RunPtr blocker = inquiry.snapshot.RunOf(head))
    verdict.next_steps.push_back(RunlensCommand("why", *blocker, inquiry.snapshot));
  return verdict;
}

Verdict NothingInTheWay(const Applicant& applicant) {
  const Condition& refusal = applicant.refusal();
  const Text& queue = applicant.cluster_queue_name;
  if (refusal.reason == "Waiting" || refusal.reason == "WaitingForPodsReady") {
    Verdict verdict = WaitVerdict(
        applicant.inquiry, Cause::kQueued, "waits for other runs' pods to be ready", "queued",
        Say("it fits in queue {}, but Kueue admits nothing until the pods that it has admitted are ready", queue));
    verdict.next_steps = {"It starts in place once they are, or are evicted. To find them:",
                          {Step::Program::kRunlens, "runlens runs -A --lifecycle placed,waiting,failed"}};
    return verdict;
  }
  if (Contains(refusal.message, "LimitRange") || Contains(refusal.message, "resources validation failed")) {
    const Phrase reason = "Kueue refuses its pods' requests or limits";
    Verdict verdict = WaitVerdict(applicant.inquiry, Cause::kPodCreationDenied, reason, "waiting in vain", reason);
    verdict.evidence.push_back({Evidence::kWorkload, "Kueue", Cite(refusal.message)});
    verdict.next_steps = {MendOrResubmit(applicant.inquiry.run, "with requests and limits that meet that rule")};
    return verdict;
  }
  // Where the sums find nothing, Kueue's own refusal stands.
  const bool suits_no_flavor =
      Contains(refusal.message, "doesn't match node affinity") && !Contains(refusal.message, "insufficient");
  if (suits_no_flavor || refusal.reason == "Misconfigured" || Contains(refusal.message, "DRA configuration")) {
    const Phrase reason = suits_no_flavor ? Say("Kueue finds no flavor of queue {} that suits its pods", queue)
                                          : "Kueue refuses it as it is written";
    Verdict verdict = suits_no_flavor ? applicant.Blame(Cause::kFlavorMismatch, reason, "waiting", reason)
                                      : WaitVerdict(applicant.inquiry, Cause::kInvalidSpec, reason, "waiting", reason);
    verdict.evidence.push_back({Evidence::kWorkload, "Kueue", Cite(refusal.message)});
    return verdict;
  }
  Verdict verdict = WaitVerdict(applicant.inquiry, Cause::kQueued,
                                Say("fits in queue {}, not admitted yet{}", queue, applicant.PlaceAside()), "queued",
                                fmt::format("it fits in queue {}, but has not been admitted", queue));
  if (applicant.inquiry.is_brief()) return verdict;
  if (!refusal.message.empty())
    verdict.evidence.push_back({Evidence::kWorkload, "Kueue last said", Cite(refusal.message)});
  SuspectKueue(applicant.inquiry, std::max(applicant.workload.created_at, refusal.changed_at), verdict);
  return verdict;
}

}  // namespace

Verdict ExplainQuota(const Applicant& applicant) {
  if (!CanDoTheSums(applicant)) return ExplainFromMessage(applicant);
  const Snapshot& snapshot = applicant.inquiry.snapshot;
  const QuotaNode& queue = *applicant.inquiry.surroundings.quota().FindQueue(applicant.cluster_queue_name);
  const QuotaFit fit = FitToQuota(applicant.workload, queue, snapshot);
  if (IsReallyUncovered(applicant, fit)) return Uncovered(applicant, fit.uncovered.front());
  if (fit.outcome == Outcome::kNoFlavor) return NoFlavor(applicant, fit);
  if (fit.outcome == Outcome::kNeverFits) {
    // A file can hold one queue without the rest of its cohort, from which Kueue knows that it can borrow.
    const bool may_lack_lenders = queue.parent() != nullptr && queue.root().queue_count() == 1 &&
                                  Contains(applicant.refusal().message, "insufficient unused quota");
    return may_lack_lenders ? ExplainFromMessage(applicant) : NeverFits(applicant, queue, fit);
  }
  if (fit.outcome == Outcome::kMustWait) return MustWait(applicant, queue, fit);
  if (std::optional<Verdict> no_room = TopologyHasNoRoom(applicant, fit)) return *std::move(no_room);
  if (std::optional<Verdict> blocked = BlockedByHead(applicant, queue)) return *std::move(blocked);
  // Without the flavors, one that does not suit the pods passes for one that does.
  if (!snapshot.WasRead(Kind::kResourceFlavor) && Contains(applicant.refusal().message, "couldn't assign")) {
    return ExplainFromMessage(applicant);
  }
  return NothingInTheWay(applicant);
}

}  // namespace runlens
