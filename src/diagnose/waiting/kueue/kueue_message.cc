#include "diagnose/waiting/kueue/kueue_message.h"

#include <algorithm>
#include <map>

#include "base/text/strings.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"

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
     "It starts in place once enough other runs end."},
    {"Pending the preemption", "WaitingForPreemptedWorkloads", Cause::kWaitingForQuota,
     "waits in queue {} for the runs that it preempts to stop", "It starts in place once they have."},
    {"topology \"", "TopologyPlacementFailed", Cause::kTopologyUnsatisfied,
     "no rack or block of queue {} has room for all of it",
     "It starts in place once one has; or submit it again with a wider or a preferred topology."},
    {"insufficient quota for ", "ExceedsMaxQuota", Cause::kExceedsMaxQuota, "queue {} can never give over {}",
     kResubmit},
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
  return amount ? AmountInWords(resource, *amount) : "quota";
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
  const Text& queue =
      applicant.cluster_queue_name.empty() ? applicant.workload.local_queue : applicant.cluster_queue_name;
  const Reading reading = ReadMessage(refusal.message);
  const Fragment* row = reading.fragment;
  if (row == std::end(kFragments) && !refusal.reason.empty()) {
    row = std::ranges::find(kFragments, refusal.reason.view(), &Fragment::granular_reason);
  }
  Verdict verdict;
  if (row == std::end(kFragments)) {
    verdict =
        WaitVerdict(applicant.inquiry, Cause::kQueued, Say("queued in {}; Kueue gives no reason", queue), "queued",
                    Say("Kueue gives no reason, and the quota of queue {} could not be worked out", queue));
  } else {
    const Phrase reason = Say(row->reason, queue, AmountIn(reading.text, *row));
    verdict = applicant.Blame(row->cause, reason, "waiting", Say("{}, by Kueue's last attempt", reason));
    verdict.next_steps.emplace_back(row->advice);
  }
  if (applicant.inquiry.is_brief()) return verdict;
  if (!refusal.message.empty()) verdict.evidence.push_back({Evidence::kWorkload, "Kueue", Cite(refusal.message)});
  if (verdict.cause == Cause::kQueued || verdict.cause == Cause::kWaitingForQuota)
    DescribeLocalQueue(applicant, verdict);
  verdict.errors.emplace_back(
      "Kueue's cluster-wide objects were not all read, so this rests on its last message, which can be stale");
  return verdict;
}

}  // namespace runlens
