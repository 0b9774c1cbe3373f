#include "diagnose/waiting/kueue/quota_holders.h"

#include <algorithm>
#include <utility>

#include "diagnose/restricted.h"
#include "diagnose/words.h"

namespace runlens {
namespace {

struct Holder {
  const Workload* workload;
  Amount amount;
  Time since;
  bool is_in_queue;  // Else it borrows, in another queue of the cohort.
};

// The queue's own Workloads, and those of the cohort's queues that are over their own quota. Largest first.
std::vector<Holder> HoldersOf(const QuotaNode& queue, const FlavorResource& of, const Snapshot& snapshot,
                              bool whole_cohort) {
  std::vector<Holder> holders;
  for (const QuotaNode* member : queue.root().Queues()) {
    if (member != &queue && member->Borrowed(of) == 0 && !whole_cohort) continue;
    for (const QueueEntry& entry : snapshot.QuotaHolders(member->name())) {
      const auto uses_it = [&](const PodSetAssignment& assignment) { return assignment.usage.Has(of.resource); };
      if (std::ranges::none_of(entry.workload->assignments, uses_it)) continue;
      const Amount amount = ChargeOf(*entry.workload, of);
      if (amount > 0) holders.push_back({entry.workload, amount, entry.since, member == &queue});
    }
  }
  std::ranges::stable_sort(holders, std::greater(), [](const Holder& h) { return std::pair(h.is_in_queue, h.amount); });
  return holders;
}

// ListRunNames for things that each have a `workload`. Of thousands, only those that can show are put into words.
template <typename Items, typename Describe>
Phrase ListFirstRuns(const Items& items, const Run& run, std::size_t most, Describe describe) {
  std::vector<Phrase> names;
  names.reserve(items.size());
  std::size_t own = 0;
  for (const auto& item : items) {
    const Text& ns = item.workload->ns;
    const bool can_show = (ns == run.ns && own++ < most) || names.size() < most;
    names.push_back(can_show ? describe(item, names.size()) : Phrase("", Reference{.ns = ns}));
  }
  return ListRunNames(names, run, most);
}

}  // namespace

std::vector<const Workload*> HoldersOfWhatIsShort(const QuotaNode& queue, const QuotaFit& fit,
                                                  const Snapshot& snapshot) {
  constexpr std::size_t kMostCandidates = 512;
  std::vector<const Workload*> candidates;
  for (const QuotaFit::Shortage& shortage : fit.shortages) {
    for (const Holder& holder : HoldersOf(queue, shortage.of, snapshot, true)) {
      if (candidates.size() < kMostCandidates && std::ranges::count(candidates, holder.workload) == 0) {
        candidates.push_back(holder.workload);
      }
    }
  }
  return candidates;
}

void DescribeQuota(const Applicant& applicant, const QuotaNode& queue, const FlavorResource& of, Verdict& verdict) {
  const Inquiry& inquiry = applicant.inquiry;
  const auto amount = [&](Amount value) { return FormatAmount(of.resource, value); };
  const ResourceQuota& quota = queue.QuotaOf(of);
  Phrase figures = Say("{} uses {}, and its nominal quota is {}", applicant.NameQueue(), amount(queue.Used(of)),
                       amount(quota.nominal));
  if (queue.parent() != nullptr) {
    const QuotaNode& root = queue.root();
    if (quota.borrowing_limit) figures += Say(", with a borrowing limit of {}", amount(*quota.borrowing_limit));
    figures +=
        Say("; cohort {} has {} of {} free", root.name(), amount(root.Available(of)), amount(root.Potential(of)));
  }
  verdict.evidence.push_back({Evidence::kQueue, "Quota", std::move(figures)});

  std::vector<Holder> found = HoldersOf(queue, of, inquiry.snapshot, false);
  if (found.empty()) found = HoldersOf(queue, of, inquiry.snapshot, true);
  const auto describe = [&](const Holder& holder, std::size_t /*place*/) {
    const RunPtr run = inquiry.snapshot.RunOf(*holder.workload);
    const bool is_idle = run != nullptr && !run->pods.empty() && run->lifecycle <= Lifecycle::kWaiting;
    return Say("{} {} ({}{}{}{})", NameRunOf(*holder.workload, inquiry.run, inquiry.snapshot),
               AmountInWords(of.resource, holder.amount),
               run == nullptr || run->submitter.empty() ? Phrase() : Say("by {}, ", run->submitter),
               FormatRoughly(inquiry.snapshot.now() - holder.since),
               holder.is_in_queue ? Phrase() : Say(", in queue {}", NameClusterQueue(holder.workload->cluster_queue)),
               is_idle ? ", " + std::string(LifecycleName(run->lifecycle)) : "");
  };
  if (!found.empty())
    verdict.evidence.push_back(
        {Evidence::kWorkload, "Holding the quota", ListFirstRuns(found, inquiry.run, 3, describe)});
  if (!inquiry.surroundings.order().SeesAllOf(queue.name())) {
    verdict.errors.emplace_back(
        "the Workloads of other namespaces were not read, so others may hold quota or be ahead");
  }
}

void DescribeThoseAhead(const Applicant& applicant, const Text& resource, Verdict& verdict) {
  const Inquiry& inquiry = applicant.inquiry;
  const std::span<const QueueEntry> ahead = inquiry.surroundings.order().AheadOf(applicant.workload);
  constexpr std::size_t kNamed = 2;
  const auto describe = [&](const QueueEntry& entry, std::size_t place) {
    const Workload& workload = *entry.workload;
    Phrase name = NameRunOf(workload, inquiry.run, inquiry.snapshot);
    if (place >= kNamed) return name;
    Resources total;
    for (const PodSet& set : workload.pod_sets) AddResources(total, set.spec->requests, PodsToAdmit(workload, set));
    return Say("{} ({}, priority {})", name, AmountInWords(resource, total.Get(resource)), workload.priority);
  };
  if (ahead.empty()) return;
  Phrase names = ListFirstRuns(ahead, inquiry.run, kNamed, describe);
  if (applicant.is_ordered_by_usage()) names += AboutQuota("; the LocalQueue with the lowest usage goes first");
  verdict.evidence.push_back({Evidence::kWorkload, "Ahead in the queue", std::move(names)});
}

}  // namespace runlens
