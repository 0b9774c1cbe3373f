#include "diagnose/waiting/kueue/quota_forecast.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/kueue/what_if.h"
#include "diagnose/words.h"

namespace runlens {
namespace {

// Past this many ahead, the order in which they would be admitted is too uncertain to promise anything.
constexpr std::size_t kMostAheadToForecast = 50;
constexpr std::size_t kMostHoldersToTry = 64;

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
      const Amount amount = ChargeOf(*entry.workload)[of];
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

std::span<const QueueEntry> ThoseAhead(const Applicant& applicant) {
  const std::span<const QueueEntry> line = applicant.inquiry.surroundings.order().Pending(applicant.cluster_queue_name);
  return {line.begin(), std::lower_bound(line.begin(), line.end(), QueueEntry::Pending(applicant.workload))};
}

// The fewest holders found whose end lets the Workload in: one if one will do.
std::optional<std::vector<const Workload*>> FindWhoMustEnd(const WhatIf& what_if,
                                                           const std::vector<const Workload*>& holders) {
  const std::size_t tried = std::min(holders.size(), kMostHoldersToTry);
  for (const Workload* holder : std::span(holders).first(tried)) {
    if (what_if.GetsQuota({holder})) return std::vector{holder};
  }
  std::vector<const Workload*> ending;
  for (const Workload* holder : holders) {
    ending.push_back(holder);
    if (!what_if.GetsQuota(ending)) continue;
    for (std::size_t i = ending.size(); i-- > 0 && ending.size() <= kMostHoldersToTry;) {
      std::vector<const Workload*> fewer = ending;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      if (what_if.GetsQuota(fewer)) ending = std::move(fewer);
    }
    return ending;
  }
  return std::nullopt;
}

std::vector<const Workload*> Candidates(const QuotaNode& queue, const QuotaFit& fit, const Snapshot& snapshot) {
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

void ForecastEndings(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit, Verdict& verdict) {
  const Inquiry& inquiry = applicant.inquiry;
  const std::span<const QueueEntry> ahead = ThoseAhead(applicant);
  if (ahead.size() > kMostAheadToForecast) {
    verdict.next_steps.emplace_back(Say("It starts in place once its turn comes; {} are ahead of it.",
                                        AboutQuota(Count(std::ssize(ahead), "run"), "many runs")));
    return;
  }
  for (const QueueEntry& entry : queue.queue()->strategy == "StrictFIFO" ? ahead : ahead.first(0)) {
    if (FitToQuota(*entry.workload, queue, inquiry.snapshot).outcome <= QuotaFit::Outcome::kMustWait) continue;
    verdict.next_steps.emplace_back(
        Say("{} is ahead in this StrictFIFO queue and can never fit. Nothing behind it starts until it is deleted or "
            "deactivated.",
            NameRunOf(*entry.workload, inquiry.run, inquiry.snapshot)));
    return;
  }
  const WhatIf what_if(applicant, queue, ahead);
  std::vector<const Workload*> candidates = Candidates(queue, fit, inquiry.snapshot);
  std::erase(candidates, ReplacedBy(applicant.workload, inquiry.snapshot));
  const auto ending = FindWhoMustEnd(what_if, candidates);
  if (!ending) {
    verdict.next_steps.emplace_back(ahead.empty()
                                        ? "It starts in place once enough of the quota's holders end."
                                        : "It starts in place, but only after runs ahead of it have had their turn.");
    return;
  }
  std::vector<Phrase> names;
  for (const Workload* holder : *ending) names.push_back(NameRunOf(*holder, inquiry.run, inquiry.snapshot));
  const Phrase when = Say("once {} {}", ListRunNames(names, inquiry.run), names.size() == 1 ? "ends" : "end");
  const std::optional<Phrase> obstacle = what_if.FindNodeObstacle(*ending);
  if (obstacle) {
    verdict.next_steps.emplace_back(
        Say("It gets its quota {}, but quota alone will not be enough: {}.", when, *obstacle));
  } else {
    verdict.next_steps.emplace_back(
        Say(what_if.SeesNodes() ? "It fits {}, and then starts in place." : "It gets its quota {}, in place.", when));
  }
}

// The same Workload with fewer pods, or with its one pod set asking for less of what is short.
std::optional<Workload> Shrink(const Workload& workload, const QuotaFit::Shortage& shortage, bool by_pods) {
  const Text& resource = shortage.of.resource;
  const auto asks = [&](const PodSet& set) { return set.spec->requests.Get(resource) > 0; };
  if (std::ranges::count_if(workload.pod_sets, asks) != 1) return std::nullopt;
  Workload smaller = workload;
  smaller.requests.clear();
  smaller.reclaimable.clear();
  PodSet& set = *std::ranges::find_if(smaller.pod_sets, asks);
  const Amount each = set.spec->requests.Get(resource);
  const Amount fewer = shortage.available / (by_pods ? each : std::max(set.count, 1));
  if (fewer <= 0 || fewer >= (by_pods ? set.count : each)) return std::nullopt;
  if (by_pods) {
    set.count = static_cast<std::int32_t>(fewer);
  } else {
    PodSpec spec = *set.spec;
    spec.requests[resource] = fewer;
    set.spec = std::make_shared<PodSpec>(std::move(spec));
  }
  return smaller;
}

void ForecastSmallerRequest(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit, Verdict& verdict) {
  const QuotaFit::Shortage& shortage = fit.shortages.front();
  const Text& resource = shortage.of.resource;
  // Submitted again, it would stand behind all that have its priority.
  std::span<const QueueEntry> ahead = applicant.inquiry.surroundings.order().Pending(queue.name());
  ahead = {ahead.begin(),
           std::ranges::find_if(ahead, [&](const QueueEntry& e) { return e.priority < applicant.workload.priority; })};
  if (ahead.size() > kMostAheadToForecast) return;
  std::optional<Phrase> in_vain;
  for (const bool by_pods : {true, false}) {
    const std::optional<Workload> smaller = Shrink(applicant.workload, shortage, by_pods);
    if (!smaller) continue;
    const WhatIf what_if({applicant.inquiry, *smaller}, queue, ahead);
    if (!what_if.GetsQuota({})) continue;
    const PodSet& set =
        *std::ranges::find_if(smaller->pod_sets, [&](const PodSet& s) { return s.spec->requests.Get(resource) > 0; });
    const std::string each = AmountInWords(resource, set.spec->requests.Get(resource));
    const std::string request = set.count == 1 ? each : fmt::format("{} of {}", Count(set.count, "pod"), each);
    if (const std::optional<Phrase> obstacle = what_if.FindNodeObstacle({})) {
      in_vain = Say("With {} it would get quota now, but quota alone will not be enough: {}.", request, *obstacle);
      continue;
    }
    verdict.next_steps.emplace_back(
        Say("Or submit it again with {}: that {} now.", request, what_if.SeesNodes() ? "fits" : "gets quota"));
    return;
  }
  if (in_vain) verdict.next_steps.emplace_back(*std::move(in_vain));
}

}  // namespace

void DescribeQuota(const Applicant& applicant, const QuotaNode& queue, const FlavorResource& of, Verdict& verdict) {
  const Inquiry& inquiry = applicant.inquiry;
  const auto amount = [&](Amount value) { return FormatAmount(of.resource, value); };
  const ResourceQuota& quota = queue.QuotaOf(of);
  Phrase figures = Say("{} uses {} and owns {}", queue.name(), amount(queue.Used(of)), amount(quota.nominal));
  if (queue.parent() != nullptr) {
    const QuotaNode& root = queue.root();
    if (quota.borrowing_limit) figures += Say(", with leave to borrow {}", amount(*quota.borrowing_limit));
    figures +=
        Say("; cohort {} has {} of {} free", root.name(), amount(root.Available(of)), amount(root.Potential(of)));
  }
  verdict.evidence.push_back({Evidence::kQueue, "Quota", std::move(figures)});

  std::vector<Holder> found = HoldersOf(queue, of, inquiry.snapshot, false);
  if (found.empty()) found = HoldersOf(queue, of, inquiry.snapshot, true);
  const auto describe = [&](const Holder& holder, std::size_t /*place*/) {
    const RunPtr run = inquiry.snapshot.RunOf(*holder.workload);
    const bool is_idle = run != nullptr && !run->pods.empty() && run->lifecycle <= Lifecycle::kWaiting;
    return Say("{} {} ({}{}{})", NameRunOf(*holder.workload, inquiry.run, inquiry.snapshot),
               AmountInWords(of.resource, holder.amount), FormatRoughly(inquiry.snapshot.now() - holder.since),
               holder.is_in_queue ? "" : ", in queue " + holder.workload->cluster_queue.str(),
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
  const std::span<const QueueEntry> ahead = ThoseAhead(applicant);
  constexpr std::size_t kNamed = 2;
  const auto describe = [&](const QueueEntry& entry, std::size_t place) {
    const Workload& workload = *entry.workload;
    Phrase name = NameRunOf(workload, inquiry.run, inquiry.snapshot);
    if (place >= kNamed) return name;
    Resources total;
    for (const PodSet& set : workload.pod_sets) AddResources(total, set.spec->requests, PodsToAdmit(workload, set));
    return Say("{} ({}, priority {})", name, AmountInWords(resource, total.Get(resource)), workload.priority);
  };
  if (!ahead.empty())
    verdict.evidence.push_back(
        {Evidence::kWorkload, "Ahead in the queue", ListFirstRuns(ahead, inquiry.run, kNamed, describe)});
}

void Forecast(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit, Verdict& verdict) {
  if (Contains(applicant.refusal().message, "Pending the preemption")) {
    verdict.next_steps.emplace_back(
        "Kueue is preempting other runs for it. It starts in place once they have stopped.");
    return;
  }
  if (!applicant.inquiry.surroundings.order().SeesAllOf(queue.name())) {
    verdict.next_steps.emplace_back("It starts in place once enough of the quota's holders end.");
    return;
  }
  ForecastEndings(applicant, queue, fit, verdict);
  ForecastSmallerRequest(applicant, queue, fit, verdict);
  if (!WhatIf(applicant, queue, {}).SeesNodes()) {
    verdict.errors.emplace_back("not all nodes and pods were read, so whether a node has room for it was not checked");
  }
}

}  // namespace runlens
