#include "diagnose/waiting/kueue/quota.h"

#include <algorithm>
#include <utility>

#include "admission/kept_outlooks.h"
#include "base/text/strings.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/kueue/kueue_message.h"
#include "diagnose/waiting/kueue/quota_forecast.h"
#include "diagnose/waiting/kueue/quota_holders.h"
#include "diagnose/waiting/kueue/topology.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "queues/quota_fit.h"
#include "queues/refusal.h"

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

Verdict Uncovered(const Applicant& applicant, const Text& resource) {
  const Phrase queue = applicant.NameQueue();
  Verdict verdict = applicant.Blame(
      Cause::kExceedsMaxQuota, Say("needs {}, which queue {} has no quota for", resource, queue),
      "unable to start as written", Say("it requests {}, which queue {} does not cover", resource, queue));
  verdict.next_steps = {
      Say("Submit it again without {} or to another queue; or have an administrator add it to this one.", resource)};
  return verdict;
}

Verdict NoFlavor(const Applicant& applicant, const QuotaFit& fit) {
  const Phrase reason = Say("no flavor of queue {} suits its pods", applicant.NameQueue());
  Verdict verdict = applicant.Blame(Cause::kFlavorMismatch, reason, "unable to start as written", reason);
  for (const std::string& objection : fit.objections) {
    if (verdict.evidence.size() < 4)
      verdict.evidence.push_back({Evidence::kQueue, verdict.evidence.empty() ? "Flavors" : "", objection});
  }
  const auto has_level = [](const PodSet& set) { return !set.required_topology.empty(); };
  const std::string_view request =
      std::ranges::any_of(applicant.workload.pod_sets, has_level) ? "a topology request, " : "";
  verdict.next_steps = {MendOrResubmit(
      applicant.inquiry.run,
      fmt::format("with {}a selector and tolerations that suit a flavor, or in another queue", request))};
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

// An elastic job keeps running at its old size.
Verdict CannotGrow(const Applicant& applicant, const QuotaFit::Shortage& shortage) {
  const Text& resource = shortage.of.resource;
  const std::string growth = fmt::format("grow from {} to {}", FormatAmount(resource, shortage.held),
                                         AmountInWords(resource, SaturatingAdd(shortage.held, shortage.need)));
  const std::string most = FormatAmount(resource, shortage.maximum);
  const Phrase queue = applicant.NameQueue();
  Verdict verdict = applicant.Blame(
      Cause::kExceedsMaxQuota, Say("cannot {}; queue {} can give at most {}", growth, queue, most), "unable to grow",
      Say("it asks to {}, and queue {} can never give more than {}", growth, queue, most));
  verdict.next_steps = {Say("It keeps running at its old size. Scale it down to at most {} in total.",
                            AmountInWords(resource, shortage.maximum))};
  return verdict;
}

Verdict NeverFits(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit) {
  const QuotaFit::Shortage& shortage = fit.shortages.front();
  if (shortage.held > 0) return CannotGrow(applicant, shortage);
  const Text& resource = shortage.of.resource;
  const std::string need = AmountInWords(resource, shortage.need) + InFlavor(applicant, shortage.of);
  const std::string most = FormatAmount(resource, shortage.maximum);
  const Amount own = queue.QuotaOf(shortage.of).nominal;
  const std::string parts =
      shortage.maximum <= own
          ? ""
          : fmt::format(": its nominal quota of {}, and {} that it can borrow", FormatAmount(resource, own),
                        FormatAmount(resource, shortage.maximum - own));
  Verdict verdict = applicant.Blame(Cause::kExceedsMaxQuota,
                                    Say("needs {}; queue {} can give at most {}", need, applicant.NameQueue(), most),
                                    "unable to start as written",
                                    Say("it needs {}, and queue {} can never give more than {}{}", need,
                                        applicant.NameQueue(), most, AboutQuota(parts)));
  AddOtherShortages(fit, verdict);
  const std::string smaller =
      shortage.maximum > 0 ? fmt::format("with at most {} in total, or ", AmountInWords(resource, shortage.maximum))
                           : "";
  verdict.next_steps = {MendOrResubmit(applicant.inquiry.run, smaller + "in a larger queue")};
  return verdict;
}

Verdict MustWait(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit) {
  const QuotaFit::Shortage& shortage = fit.shortages.front();
  const Text& resource = shortage.of.resource;
  std::string need = AmountInWords(resource, shortage.need) + InFlavor(applicant, shortage.of);
  if (shortage.held > 0) need += " more to grow from " + FormatAmount(resource, shortage.held);
  const std::string free = FormatAmount(resource, shortage.available);
  Verdict verdict = applicant.Blame(
      Cause::kWaitingForQuota,
      Say("needs {}, queue {} has {} free{}", need, applicant.NameQueue(), free, applicant.PlaceAside()),
      "waiting for quota",
      Say("it needs {}, queue {} has {} free, {} short", need, applicant.NameQueue(), free,
          FormatAmount(resource, shortage.need - shortage.available)));
  if (applicant.inquiry.is_brief()) return verdict;
  applicant.inquiry.surroundings.outlooks().Use(queue.name(), applicant.inquiry.snapshot, [&](Outlook& outlook) {
    DescribeQuota(applicant, queue, shortage.of, outlook, verdict);
    AddOtherShortages(fit, verdict);
    DescribeThoseAhead(applicant, resource, verdict);
    Forecast(applicant, queue, fit, outlook, verdict);
  });
  return verdict;
}

std::optional<Verdict> BlockedByHead(const Applicant& applicant, const QuotaNode& queue) {
  if (!applicant.cluster_queue->is_strict()) return std::nullopt;
  Inquiry& inquiry = applicant.inquiry;
  const Workload* first = inquiry.surroundings.order().HeadOf(queue.name());
  if (first == nullptr || first == &applicant.workload) return std::nullopt;
  const Workload& head = *first;
  const QuotaFit fit = FitToQuota(head, queue, inquiry.snapshot);
  // A head that fits and was never refused is about to be admitted.
  const Refusal refusal = RefusalOf(head);
  if (fit.outcome == Outcome::kFits &&
      (refusal == Refusal::kNone || refusal == Refusal::kOvertaken || refusal == Refusal::kPodsNotReady))
    return std::nullopt;

  const Phrase name = NameRunOf(head, inquiry.run, inquiry.snapshot);
  Verdict verdict = WaitVerdict(
      inquiry, Cause::kBlockedByQueueHead, Say("would fit, but {} blocks queue {}", name, applicant.NameQueue()),
      "blocked",
      Say("it would fit, but queue {} is StrictFIFO and {}, at its head, does not", applicant.NameQueue(), name));
  verdict.culprit = *name.Find<Reference>();
  if (inquiry.is_brief()) return verdict;
  if (!fit.shortages.empty()) {
    const QuotaFit::Shortage& shortage = fit.shortages.front();
    const Text& resource = shortage.of.resource;
    verdict.evidence.push_back(
        {Evidence::kQueue, "First in queue",
         AboutRunsIn(head.ns, fmt::format("It needs {}, with {} free.", AmountInWords(resource, shortage.need),
                                          FormatAmount(resource, shortage.available)))});
    inquiry.surroundings.outlooks().Use(queue.name(), inquiry.snapshot, [&](Outlook& outlook) {
      DescribeQuota(applicant, queue, shortage.of, outlook, verdict);
    });
  }
  const bool never_fits = fit.outcome > Outcome::kMustWait;
  const bool goes_by_usage = applicant.is_ordered_by_usage() &&
                             (head.ns != inquiry.run.ns || head.local_queue != applicant.workload.local_queue);
  if (goes_by_usage)
    verdict.evidence.push_back({Evidence::kQueue, "Order", "The LocalQueue with the lowest usage goes first."});
  verdict.next_steps.emplace_back(
      never_fits ? Say("{} can never fit. This run moves up once that is deleted or deactivated.", name)
                 : Say("It moves up once {} is admitted or withdrawn{}.", name,
                       goes_by_usage ? "" : ". With a higher priority, it would go first"));
  if (const RunPtr blocker = inquiry.snapshot.RunOf(head))
    verdict.next_steps.push_back(RunlensCommand("why", *blocker, inquiry.snapshot));
  return verdict;
}

Verdict AwaitsOthersPods(const Applicant& applicant) {
  Verdict verdict =
      WaitVerdict(applicant.inquiry, Cause::kQueued, "waits for other runs' pods to be ready", "queued",
                  Say("it fits in queue {}, but Kueue admits nothing until the pods that it has admitted are ready",
                      applicant.NameQueue()));
  Step find(Step::Program::kRunlens, "runlens runs -A --lifecycle placed,waiting,failed");
  find.needs = {.verb = "list", .resource = "pods"};
  find.if_denied = "Ask a cluster administrator which runs those are: you may not list pods in all namespaces.";
  verdict.next_steps = {"It starts by itself once those pods are ready, or their runs are evicted.", find};
  return verdict;
}

// Kueue does not get as far as quota with such a Workload, so free quota would not help.
Verdict RefusedAsWritten(const Applicant& applicant) {
  const Text& message = applicant.refusal().message;
  const bool breaks_a_limit = Contains(message, "LimitRange") || Contains(message, "resources validation failed");
  const Phrase reason =
      breaks_a_limit ? "Kueue refuses its pods' requests or limits" : "Kueue refuses it as it is written";
  Verdict verdict = WaitVerdict(applicant.inquiry, breaks_a_limit ? Cause::kPodCreationDenied : Cause::kInvalidSpec,
                                reason, breaks_a_limit ? "unable to start as written" : "waiting", reason);
  verdict.evidence.push_back({Evidence::kWorkload, "Kueue", Cite(message)});
  if (breaks_a_limit)
    verdict.next_steps = {MendOrResubmit(applicant.inquiry.run, "with requests and limits that meet that rule")};
  return verdict;
}

Verdict NothingInTheWay(const Applicant& applicant) {
  const Condition& refusal = applicant.refusal();
  const Phrase queue = applicant.NameQueue();
  if (RefusalOf(applicant.workload) == Refusal::kPodsNotReady) return AwaitsOthersPods(applicant);
  // Where the sums find nothing, Kueue's own refusal stands.
  if (refusal.reason == "NoMatchingFlavor" ||
      (Contains(refusal.message, "doesn't match node affinity") && !Contains(refusal.message, "insufficient"))) {
    const Phrase reason = Say("Kueue finds no flavor of queue {} that suits its pods", queue);
    Verdict verdict = applicant.Blame(Cause::kFlavorMismatch, reason, "waiting", reason);
    verdict.evidence.push_back({Evidence::kWorkload, "Kueue", Cite(refusal.message)});
    return verdict;
  }
  Verdict verdict = WaitVerdict(applicant.inquiry, Cause::kQueued,
                                Say("fits in queue {}, not admitted yet{}", queue, applicant.PlaceAside()), "queued",
                                Say("it fits in queue {}, but has not been admitted", queue));
  if (applicant.inquiry.is_brief()) return verdict;
  if (!refusal.message.empty())
    verdict.evidence.push_back({Evidence::kWorkload, "Kueue last said", Cite(refusal.message)});
  SuspectKueue(applicant.inquiry, std::max(applicant.workload.created_at, refusal.changed_at), verdict);
  return verdict;
}

}  // namespace

Verdict ExplainQuota(const Applicant& applicant) {
  const Refusal refusal = RefusalOf(applicant.workload);
  if (refusal == Refusal::kInvalid) return RefusedAsWritten(applicant);
  if (!CanDoTheSums(applicant))
    return refusal == Refusal::kPodsNotReady ? AwaitsOthersPods(applicant) : ExplainFromMessage(applicant);
  const Snapshot& snapshot = applicant.inquiry.snapshot;
  const QuotaNode& queue = *applicant.inquiry.surroundings.quota().FindQueue(applicant.cluster_queue_name);
  const QuotaFit fit = FitToQuota(applicant.workload, queue, snapshot);
  if (IsRefusedAsUncovered(applicant.workload, fit.uncovered)) return Uncovered(applicant, fit.uncovered.front());
  if (fit.outcome == Outcome::kNoFlavor) return NoFlavor(applicant, fit);
  if (fit.outcome == Outcome::kNeverFits) {
    // A file can hold one queue without the rest of its cohort, from which Kueue knows that it can borrow.
    const bool may_lack_lenders = queue.parent() != nullptr && queue.root().queue_count() == 1 &&
                                  (Contains(applicant.refusal().message, "insufficient unused quota") ||
                                   applicant.refusal().reason == "WaitingForQuota");
    return may_lack_lenders ? ExplainFromMessage(applicant) : NeverFits(applicant, queue, fit);
  }
  if (fit.outcome == Outcome::kMustWait) return MustWait(applicant, queue, fit);
  if (std::optional<Verdict> no_room = TopologyHasNoRoom(applicant, fit)) return *std::move(no_room);
  if (std::optional<Verdict> blocked = BlockedByHead(applicant, queue)) return *std::move(blocked);
  // Without the flavors, one that does not suit the pods passes for one that does.
  if (!snapshot.WasRead(Kind::kResourceFlavor) && refusal == Refusal::kQuota) {
    return ExplainFromMessage(applicant);
  }
  return NothingInTheWay(applicant);
}

}  // namespace runlens
