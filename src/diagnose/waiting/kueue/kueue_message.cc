#include "diagnose/waiting/kueue/kueue_message.h"

#include <algorithm>
#include <map>

#include "base/text/strings.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "queues/refusal.h"

namespace runlens {
namespace {

struct Fragment {
  std::string_view text;
  std::string_view granular_reason;
  Cause cause;
  std::string_view reason;  // The queue's name, then the amount that the message gives.
  std::string_view advice;
};

constexpr std::string_view kResubmit =
    "Waiting will not help: submit it again with another request, or to another queue.";
// From the nearest to fitting to the farthest.
constexpr Fragment kFragments[] = {
    {"insufficient unused quota for ", "WaitingForQuota", Cause::kWaitingForQuota, "queue {} is short of {}",
     "It starts by itself once enough other runs end."},
    {"Pending the preemption", "WaitingForPreemptedWorkloads", Cause::kWaitingForQuota,
     "waits in queue {} for the runs that it preempts to stop", "It starts by itself once they have stopped."},
    {"topology \"", "TopologyPlacementFailed", Cause::kTopologyUnsatisfied,
     "no rack or block of queue {} has room for all of it",
     "It starts by itself once one has room. Or submit it again with a wider or a preferred topology."},
    {"insufficient quota for ", "ExceedsMaxQuota", Cause::kExceedsMaxQuota, "queue {} can never give {}", kResubmit},
    {"unavailable in ClusterQueue", "", Cause::kExceedsMaxQuota, "queue {} does not cover a resource that it needs",
     kResubmit},
    {"untolerated taint", "NoMatchingFlavor", Cause::kFlavorMismatch, "no flavor of queue {} suits its pods",
     kResubmit},
    {"doesn't match node affinity", "", Cause::kFlavorMismatch, "no flavor of queue {} suits its pods", kResubmit},
};

struct Reading {
  const Fragment* fragment = std::end(kFragments);
  std::string_view text;  // From the fragment on.
};

// A flavor is as bad as its worst resource, and a pod set as good as its best flavor.
Reading ReadPodSet(std::string_view message) {
  std::map<std::string_view, Reading> by_flavor;
  for (const Fragment& fragment : kFragments) {
    for (std::size_t at = message.find(fragment.text); at != std::string_view::npos;
         at = message.find(fragment.text, at + 1)) {
      const std::string_view text = message.substr(at);
      if (fragment.text.starts_with("unavailable")) return {&fragment, text};
      const bool names_flavor = fragment.text.starts_with("insufficient");
      by_flavor[names_flavor ? Before(After(text, "in flavor "), ",") : fragment.text] = {&fragment, text};
    }
  }
  Reading best;
  for (const auto& [flavor, reading] : by_flavor)
    best = std::min(best, reading, [](auto a, auto b) { return a.fragment < b.fragment; });
  return best;
}

// A Workload is as bad as its worst pod set.
Reading ReadMessage(std::string_view message) {
  Reading worst;
  for (std::string_view rest = message; !rest.empty(); rest = After(rest, "; couldn't assign")) {
    const Reading reading = ReadPodSet(Before(rest, "; couldn't assign"));
    const bool says_something = reading.fragment != std::end(kFragments);
    if (says_something && (worst.text.empty() || reading.fragment > worst.fragment)) worst = reading;
  }
  return worst;
}

// "8 GPUs", from "...for nvidia.com/gpu in flavor h100, 8 more needed" or "... > maximum capacity (8)".
std::string AmountIn(std::string_view message, const Fragment& fragment) {
  if (!fragment.text.starts_with("insufficient")) return "";
  const std::string_view rest = After(message, fragment.text);
  const std::string_view resource = Before(rest, " ");
  const std::string_view quantity = fragment.cause == Cause::kExceedsMaxQuota
                                        ? Before(After(rest, "maximum capacity ("), ")")
                                        : Before(After(rest, ", "), " more needed");
  const std::optional<Amount> amount = ParseAmount(resource, quantity);
  if (fragment.cause == Cause::kExceedsMaxQuota)
    return amount ? "over " + AmountInWords(resource, *amount) : "all that it needs";
  return amount ? AmountInWords(resource, *amount) : "quota";
}

// A Workload that is like one which was refused gets that one's reason, and a message that says no more.
const Fragment* RowFor(const Workload& workload, const Reading& reading) {
  const Refusal refusal = RefusalOf(workload);
  std::string_view reason = RefusalConditionOf(workload).reason;
  if (refusal == Refusal::kPreempting) {
    reason = "WaitingForPreemptedWorkloads";
  } else if (refusal == Refusal::kOvertaken) {
    reason = "WaitingForQuota";
  } else if (reading.fragment != std::end(kFragments) || reason.empty()) {
    return reading.fragment;
  }
  return std::ranges::find(kFragments, reason, &Fragment::granular_reason);
}

void DescribeLocalQueue(const Applicant& applicant, Verdict& verdict) {
  const Run& run = applicant.inquiry.run;
  const Snapshot& snapshot = applicant.inquiry.snapshot;
  std::vector<Phrase> holders;
  for (const QueueEntry& holder : snapshot.QuotaHolders(applicant.cluster_queue_name)) {
    if (holder.workload->ns == run.ns) holders.push_back(NameRunOf(*holder.workload, run, snapshot));
  }
  if (!holders.empty())
    verdict.evidence.push_back({Evidence::kWorkload, "Holding quota here", Phrase::List(holders, 5)});
  std::vector<Phrase> ahead;
  for (const QueueEntry& entry : snapshot.PendingIn(run.ns, applicant.workload.local_queue)) {
    if (entry < QueueEntry::Pending(applicant.workload)) ahead.push_back(NameRunOf(*entry.workload, run, snapshot));
  }
  if (!ahead.empty()) {
    verdict.evidence.push_back(
        {Evidence::kWorkload, "Ahead of it here", Say("{}; other namespaces may have more", Phrase::List(ahead))});
  }
}

}  // namespace

Verdict ExplainFromMessage(const Applicant& applicant) {
  const Condition& refusal = applicant.refusal();
  const Phrase queue = applicant.NameQueue();
  const Reading reading = ReadMessage(refusal.message);
  const Fragment* row = RowFor(applicant.workload, reading);
  Verdict verdict;
  if (row == std::end(kFragments)) {
    const std::string_view state =
        refusal.reason == "PendingEvaluation" ? "has not evaluated it yet" : "gives no reason";
    verdict = WaitVerdict(applicant.inquiry, Cause::kQueued, Say("queued in {}; Kueue {}", queue, state), "queued",
                          Say("Kueue {}, and the quota of queue {} could not be worked out", state, queue));
  } else {
    const Phrase reason = Say(row->reason, queue, AmountIn(reading.text, *row));
    verdict = applicant.Blame(row->cause, reason, "waiting", Say("{}, according to Kueue's last attempt", reason));
    verdict.next_steps.emplace_back(row->advice);
  }
  if (applicant.inquiry.is_brief()) return verdict;
  if (!refusal.message.empty()) verdict.evidence.push_back({Evidence::kWorkload, "Kueue", Cite(refusal.message)});
  if (verdict.cause == Cause::kQueued || verdict.cause == Cause::kWaitingForQuota)
    DescribeLocalQueue(applicant, verdict);
  applicant.inquiry.NoteUnread(
      Kind::kClusterQueue,
      "Kueue's cluster-wide objects were not all read, so this answer is based on its last message, which can be stale",
      verdict);
  return verdict;
}

Verdict ExplainFromEvents(const Inquiry& inquiry) {
  const Phrase queue = NameLocalQueue(inquiry.run.ns, inquiry.run.local_queue);
  const Event* event = inquiry.surroundings.WorkloadWarningOf(inquiry.run);
  const Reading reading = event == nullptr ? Reading() : ReadMessage(event->message);
  Verdict verdict;
  if (const Fragment* row = reading.fragment; row == std::end(kFragments)) {
    verdict = WaitVerdict(inquiry, Cause::kQueued, Say("queued in {}; its Workload was not read", queue), "queued",
                          Say("it is in queue {}, but its Workload, which says why it waits, was not read", queue));
  } else {
    const Phrase reason = Say(row->reason, queue, AmountIn(reading.text, *row));
    verdict = WaitVerdict(inquiry, row->cause, reason, "waiting", Say("{}, according to Kueue's last event", reason));
    verdict.next_steps.emplace_back(row->advice);
  }
  if (inquiry.is_brief()) return verdict;
  if (event != nullptr) verdict.evidence.push_back(EvidenceOf(*event, inquiry.snapshot));
  if (inquiry.snapshot.IsForbidden(Kind::kWorkload)) {
    verdict.next_steps.emplace_back(
        Say("To see more, ask a cluster administrator for the right to list Kueue's Workloads and LocalQueues in "
            "namespace {}.",
            inquiry.run.ns));
  }
  inquiry.NoteUnread(Kind::kWorkload, "Kueue's Workloads were not read", verdict);
  return verdict;
}

}  // namespace runlens
