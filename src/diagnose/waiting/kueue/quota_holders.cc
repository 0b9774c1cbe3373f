#include "diagnose/waiting/kueue/quota_holders.h"

#include <algorithm>
#include <set>
#include <utility>

#include "diagnose/restricted.h"
#include "diagnose/words.h"

namespace runlens {
namespace {

// The queue's own first, and then those of the rest of its cohort. Of each, the largest first.
std::vector<Holding> HoldersOf(const QuotaNode& queue, const FlavorResource& of, Outlook& outlook) {
  std::vector<Holding> holders = outlook.HoldingsOf(of);
  std::ranges::stable_partition(holders, [&](const Holding& h) { return h.workload->cluster_queue == queue.name(); });
  return holders;
}

// Leaves those of the queue itself and of the queues that are over their own quota, if there are any.
void KeepThoseToBlame(const QuotaNode& queue, const FlavorResource& of, std::vector<Holding>& holders) {
  std::set<Text> queues;
  for (const QuotaNode* member : queue.root().Queues()) {
    if (member == &queue || member->Borrowed(of) != 0) queues.insert(member->name());
  }
  const auto is_blameless = [&](const Holding& holder) { return !queues.contains(holder.workload->cluster_queue); };
  if (!std::ranges::all_of(holders, is_blameless)) std::erase_if(holders, is_blameless);
}

}  // namespace

std::vector<Holding> HoldersOfWhatIsShort(const QuotaNode& queue, const QuotaFit& fit, Outlook& outlook) {
  constexpr std::size_t kMostCandidates = 512;
  std::vector<Holding> candidates;
  for (const QuotaFit::Shortage& shortage : fit.shortages) {
    const std::vector<const Workload*> earlier = WorkloadsOf(candidates);
    for (const Holding& holder : HoldersOf(queue, shortage.of, outlook)) {
      if (candidates.size() < kMostCandidates && std::ranges::count(earlier, holder.workload) == 0)
        candidates.push_back(holder);
    }
  }
  return candidates;
}

void DescribeQuota(const Applicant& applicant, const QuotaNode& queue, const FlavorResource& of, Outlook& outlook,
                   Verdict& verdict) {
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

  std::vector<Holding> found = HoldersOf(queue, of, outlook);
  KeepThoseToBlame(queue, of, found);
  const auto describe = [&](std::size_t place) {
    const Holding& holder = found[place];
    const Text& held_in = holder.workload->cluster_queue;
    const RunPtr run = inquiry.snapshot.RunOf(*holder.workload);
    const bool is_idle = run != nullptr && !run->pods.empty() && run->lifecycle <= Lifecycle::kWaiting;
    return Say("{} {} ({}{}{}{})", NameRunOf(*holder.workload, inquiry.run, inquiry.snapshot),
               AmountInWords(of.resource, holder.amount),
               run == nullptr || run->submitter.empty() ? Phrase() : Say("by {}, ", run->submitter),
               FormatRoughly(inquiry.snapshot.now() - QueueEntry::Since(*holder.workload, "QuotaReserved").since),
               held_in == queue.name() ? Phrase() : Say(", in queue {}", NameClusterQueue(held_in)),
               is_idle ? ", " + std::string(LifecycleName(run->lifecycle)) : "");
  };
  if (!found.empty())
    verdict.evidence.push_back(
        {Evidence::kWorkload, "Holding the quota", ListRunNames(WorkloadsOf(found), inquiry.run, 3, describe)});
  if (!inquiry.surroundings.order().SeesAllOf(queue.name())) {
    verdict.errors.emplace_back(
        "the Workloads of other namespaces were not read, so others may hold quota or be ahead");
  }
}

void DescribeThoseAhead(const Applicant& applicant, const Text& resource, Verdict& verdict) {
  const Inquiry& inquiry = applicant.inquiry;
  const std::span<const QueueEntry> ahead = inquiry.surroundings.order().AheadOf(applicant.workload);
  constexpr std::size_t kNamed = 2;
  const auto describe = [&](std::size_t place) {
    const Workload& workload = *ahead[place].workload;
    Phrase name = NameRunOf(workload, inquiry.run, inquiry.snapshot);
    if (place >= kNamed) return name;
    Resources total;
    for (const PodSet& set : workload.pod_sets) AddResources(total, set.spec->requests, PodsToAdmit(workload, set));
    return Say("{} ({}, priority {})", name, AmountInWords(resource, total.Get(resource)), workload.priority);
  };
  if (ahead.empty()) return;
  Phrase names = ListRunNames(WorkloadsOf(ahead), inquiry.run, kNamed, describe);
  if (applicant.is_ordered_by_usage()) names += AboutQuota("; the LocalQueue with the lowest usage goes first");
  verdict.evidence.push_back({Evidence::kWorkload, "Ahead in the queue", std::move(names)});
}

}  // namespace runlens
