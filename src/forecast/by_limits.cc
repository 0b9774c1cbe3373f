#include "forecast/by_limits.h"
#include <absl/hash/hash.h>
#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace runlens {

namespace {

// Each branch costs a copy of the simulator, and so counts once for each of its Workloads.
constexpr std::size_t kMostWorkloadCopies = 400'000;
// And an event, of which it spends as many as so many futures may.
constexpr std::size_t kFuturesSpent = 3;

QuotaAmounts ChargeFor(const Workload& workload, const std::vector<PodSetGrant>& grants) {
  QuotaAmounts charge;
  for (std::size_t i = 0; i < std::min(grants.size(), workload.pod_sets.size()); ++i) {
    Resources total;
    AddResources(total, workload.pod_sets[i].spec->requests, grants[i].count);
    for (const auto& [resource, amount] : total) {
      Amount& sum = charge[{grants[i].flavors.Get(resource), resource}];
      sum = SaturatingAdd(sum, amount);
    }
  }
  return charge;
}

// Playing out the limits themselves is not enough: an early end can let a small run pass, which then holds the quota
// for longer. So this tries each order in which the Workloads can end, with every end as late as that order allows.
class WorstCase {
 public:
  WorstCase(const Simulator& simulator, Timings& timings, std::span<const Workload* const> wanted)
      : timings_(&timings) {
    Branch first{simulator, {}, {wanted.begin(), wanted.end()}};
    for (const Workload* holder : simulator.Holders()) {
      first.holders.push_back(HolderOf(
          *holder, {},
          holder->holds_quota() ? ChargeOf(*holder) : ChargeFor(*holder, simulator.StandingOf(*holder).grants)));
    }
    const std::size_t size = first.holders.size() + simulator.Pending().size() + 1;
    branches_left_ = std::min(kFuturesSpent * timings.most_events(), kMostWorkloadCopies / size);
    branches_.push_back(std::move(first));
  }

  // All branches advance together, so that what starts early is settled before the budget is spent on the rest.
  std::unordered_map<const Workload*, ExpectedStart> Search() && {
    while (!branches_.empty()) {
      seen_.clear();
      for (Branch& branch : std::exchange(branches_, {})) Expand(branch);
    }
    std::erase_if(latest_, [&](const auto& entry) { return unbounded_.contains(entry.first); });
    return std::move(latest_);
  }

 private:
  struct Holder {
    Time due_at;
    std::size_t shape;  // The same for those whose ends would have the same effect.
    const Workload* workload;
  };

  struct Branch {
    Simulator simulator;
    std::vector<Holder> holders;
    std::vector<const Workload*> waiting;  // Of those that are wanted.
    std::size_t ended = 0;                 // A sum of hashes, which is the same in any order.
  };

  static std::size_t HashOf(const Workload* workload, Time at) {
    return absl::HashOf(workload, at.time_since_epoch().count());
  }

  Holder HolderOf(const Workload& workload, Time admitted_at, QuotaAmounts charge) {
    const Text& queue = timings_->Of(workload).traits.cluster_queue;
    const auto shape = shapes_.try_emplace({queue, workload.priority, std::move(charge)}, shapes_.size()).first;
    return {timings_->DueAt(workload, admitted_at), shape->second, &workload};
  }

  bool KeepsOrder(const std::vector<const Workload*>& pending) const {
    if (pending.size() <= 1) return true;
    const Text& queue = timings_->Of(*pending.front()).traits.cluster_queue;
    return std::ranges::all_of(pending, [&](const Workload* workload) {
      const Timing& timing = timings_->Of(*workload);
      return timing.keeps_order && timing.traits.cluster_queue == queue;
    });
  }

  void Expand(Branch& branch) {
    std::ranges::stable_sort(branch.holders, {}, &Holder::due_at);
    if (branch.holders.empty() || branch.holders.front().due_at == kNoTime) {
      GiveUp(branch);
      return;
    }
    // Of those of one shape, the end of the one that is due first leaves the others the most time.
    std::map<std::size_t, std::size_t> first_of_shape;
    const std::size_t choices = KeepsOrder(branch.simulator.Pending()) ? 1 : branch.holders.size();
    for (std::size_t i = 0; i < choices; ++i) first_of_shape.try_emplace(branch.holders[i].shape, i);
    if (branches_left_ < first_of_shape.size()) {
      GiveUp(branch);
      return;
    }
    branches_left_ -= first_of_shape.size();
    for (const auto& [shape, index] : first_of_shape) Follow(branch, index);
  }

  void GiveUp(const Branch& branch) { unbounded_.insert(branch.waiting.begin(), branch.waiting.end()); }

  void Follow(Branch branch, std::size_t ending) {
    const Holder first = branch.holders.front();
    const Workload* ended = branch.holders[ending].workload;
    const auto drop = [&](const Workload* workload) {
      std::erase_if(branch.holders, [&](const Holder& holder) { return holder.workload == workload; });
    };
    drop(ended);
    branch.ended += HashOf(ended, {});
    branch.simulator.AdvanceTo(first.due_at);
    branch.simulator.End(*ended);
    for (const Decision& decision : branch.simulator.Schedule()) {
      const Workload& workload = *decision.workload;
      drop(&workload);
      if (decision.action != Decision::Action::kAdmitted) continue;
      branch.holders.push_back(HolderOf(workload, first.due_at, ChargeFor(workload, decision.grants)));
      if (std::erase(branch.waiting, &workload) == 0) continue;
      if (ExpectedStart& start = latest_[&workload]; first.due_at > start.latest)
        start = {.latest = first.due_at, .after = first.workload->uid};
    }
    std::size_t state = branch.ended;
    for (const Holder& holder : branch.holders)
      state += absl::HashOf(HashOf(holder.workload, holder.due_at), holder.shape);
    if (!branch.waiting.empty() && seen_.insert(state).second) branches_.push_back(std::move(branch));
  }

  Timings* timings_;
  std::vector<Branch> branches_;
  std::size_t branches_left_ = 0;
  std::set<std::size_t> seen_;
  std::map<std::tuple<Text, std::int32_t, QuotaAmounts>, std::size_t> shapes_;
  std::unordered_map<const Workload*, ExpectedStart> latest_;
  std::set<const Workload*> unbounded_;
};

}  // namespace

std::vector<std::optional<ExpectedStart>> StartsByLimits(const Simulator& simulator, Timings& timings,
                                                         std::span<const Workload* const> wanted) {
  const std::unordered_map<const Workload*, ExpectedStart> found = WorstCase(simulator, timings, wanted).Search();
  std::vector<std::optional<ExpectedStart>> starts(wanted.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (const auto start = found.find(wanted[i]); start != found.end()) starts[i] = start->second;
  }
  return starts;
}

}  // namespace runlens
