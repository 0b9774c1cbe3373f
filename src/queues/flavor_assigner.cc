#include "queues/flavor_assigner.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace runlens {
namespace {

using FitMode = FlavorFit::Mode;

bool IsBetter(const FlavorFit& a, const FlavorFit& b, const FlavorFungibility& fungibility) {
  const bool both_can_be_had = a.mode > FitMode::kNoVictims && b.mode > FitMode::kNoVictims;
  const bool level_comes_first = both_can_be_had && fungibility.preference == "PreemptionOverBorrowing";
  if (a.mode == FitMode::kNoFit) return false;
  if (a.mode == b.mode || (level_comes_first && a.borrowing != b.borrowing)) return a.borrowing < b.borrowing;
  return a.mode > b.mode;
}

bool EndsTheSearch(const FlavorFit& fit, const FlavorFungibility& fungibility) {
  if (fit.mode <= FitMode::kNoVictims) return false;
  const Text& when_preempting = fungibility.when_can_preempt;
  if (fit.mode != FitMode::kFit && (when_preempting.empty() || when_preempting == "TryNextFlavor")) return false;
  return fit.borrowing == 0 || fungibility.when_can_borrow != "TryNextFlavor";
}

class Assigner {
 public:
  Assigner(const Demand& demand, const QuotaUsage& usage, const PreemptionOracle& oracle)
      : demand_(&demand), usage_(&usage), oracle_(&oracle), fungibility_(&demand.queue->queue()->fungibility) {}

  // Adds the flavor of the next part. False if none will do.
  bool Assign(const Demand::Part& part, std::size_t first, Assignment& assignment) const {
    std::optional<Attempt> best;
    std::size_t next = 0;
    for (const Demand::Option& option : part.options) {
      if (option.position < first) continue;
      Attempt attempt = Try(part, option, assignment);
      if (EndsTheSearch(attempt.worst, *fungibility_)) {
        best = std::move(attempt);
        next = (option.position + 1) % part.flavors_in_group;
        break;
      }
      if (IsBetter(attempt.worst, best ? best->worst : FlavorFit{FitMode::kNoFit}, *fungibility_))
        best = std::move(attempt);
    }
    if (!best) return false;
    assignment.options.push_back(best->option);
    assignment.next_scan.push_back(next);
    assignment.borrowing = std::max(assignment.borrowing, best->borrowing);
    for (const auto& [cell, amount] : best->charge) AddTo(assignment.charge, *cell, amount);
    if (best->worst.mode != FitMode::kFit) assignment.mode = Assignment::Mode::kPreempt;
    for (const QuotaCell* cell : best->contested) {
      if (std::ranges::count(assignment.contested, cell) == 0) assignment.contested.push_back(cell);
    }
    return true;
  }

 private:
  struct Attempt {
    const Demand::Option* option;
    FlavorFit worst;
    int borrowing = 0;  // The highest of any resource.
    QuotaCharge charge;
    std::vector<const QuotaCell*> contested;
  };

  FlavorFit FitOf(const QuotaCell& cell, Amount amount) const {
    if (amount > cell.Potential()) return {FitMode::kNoFit};
    const int borrowing = BorrowingLevel(cell, amount, *usage_);
    if (amount <= usage_->Available(cell)) return {FitMode::kFit, borrowing};
    const QuotaCell* covering = LowestThatCovers(cell, amount, *usage_);
    const bool has_a_claim = amount <= cell.subtree || (covering != nullptr && covering->parent != nullptr);
    if (!has_a_claim && !oracle_->may_preempt_to_borrow) return {FitMode::kNoFit};
    return oracle_->ask ? oracle_->ask(cell, amount) : FlavorFit{FitMode::kNoVictims, borrowing};
  }

  Attempt Try(const Demand::Part& part, const Demand::Option& option, const Assignment& so_far) const {
    Attempt attempt{.option = &option};
    for (std::size_t i = 0; i < part.requests.size() && attempt.worst.mode != FitMode::kNoFit; ++i) {
      const QuotaCell& cell = *option.cells[i];
      const Amount amount = demand_->AmountOf(part, part.requests[i], so_far.counts[part.pod_set]);
      const FlavorFit fit = FitOf(cell, SaturatingAdd(amount, AmountIn(so_far.charge, cell)));
      if (IsBetter(attempt.worst, fit, *fungibility_)) attempt.worst = fit;
      attempt.borrowing = std::max(attempt.borrowing, fit.borrowing);
      attempt.charge.push_back({&cell, amount});
      if (fit.mode != FitMode::kFit) attempt.contested.push_back(&cell);
    }
    return attempt;
  }

  const Demand* demand_;
  const QuotaUsage* usage_;
  const PreemptionOracle* oracle_;
  const FlavorFungibility* fungibility_;
};

}  // namespace

const QuotaCell* LowestThatCovers(const QuotaCell& cell, Amount amount, const QuotaUsage& usage) {
  const QuotaCell* at = &cell;
  for (; at != nullptr && usage.Exceeds(*at, amount); at = at->parent) amount -= usage.KeptAndUnused(*at);
  return at;
}

int BorrowingLevel(const QuotaCell& cell, Amount amount, const QuotaUsage& usage) {
  const QuotaCell* covering = LowestThatCovers(cell, amount, usage);
  return covering == nullptr ? cell.node->root().height() : covering->node->height();
}

Assignment AssignFlavors(const Demand& demand, std::span<const std::int32_t> counts, const QuotaUsage& usage,
                         const FlavorScan& scan, const PreemptionOracle& oracle) {
  const Assigner assigner(demand, usage, oracle);
  Assignment assignment{.counts = {counts.begin(), counts.end()}};
  Assignment before_this_set = assignment;
  for (std::size_t i = 0; i < demand.parts.size(); ++i) {
    const Demand::Part& part = demand.parts[i];
    if (i > 0 && part.pod_set != demand.parts[i - 1].pod_set) before_this_set = assignment;
    if (assigner.Assign(part, i < scan.size() ? scan[i] : 0, assignment)) continue;
    assignment = std::move(before_this_set);
    assignment.mode = Assignment::Mode::kNoFit;
    break;
  }
  FlavorScan& next = assignment.next_scan;
  while (!next.empty() && next.back() == 0) next.pop_back();
  return assignment;
}

}  // namespace runlens
