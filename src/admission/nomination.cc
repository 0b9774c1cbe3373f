#include "admission/nomination.h"

#include <algorithm>

namespace runlens {
namespace {

PreemptionOracle OracleFor(const Contender& head, const Roster& roster, Board& board, VictimSearch& search) {
  const PreemptionPolicy& policy = head.queue->queue()->preemption;
  PreemptionOracle oracle{.may_preempt_to_borrow =
                              Allows(policy.borrow_within_cohort) ||
                              (roster.settings().fair_sharing && Allows(policy.reclaim_within_cohort))};
  if (!Allows(policy.within_queue) && !Allows(policy.reclaim_within_cohort)) return oracle;
  oracle.ask = [&](const QuotaCell& cell, Amount amount) {
    const QuotaCell* const contested[] = {&cell};
    const Victims victims = search.Find({head, {{&cell, amount}}, contested});
    for (const QuotaHolder* victim : victims) board.usage.Refund(victim->charge());
    FlavorFit fit{FlavorFit::Mode::kReclaim, BorrowingLevel(cell, amount, board.usage)};
    for (const QuotaHolder* victim : victims) {
      board.usage.Charge(victim->charge());
      if (victim->contender->queue == head.queue) fit.mode = FlavorFit::Mode::kPreempt;
    }
    if (victims.empty()) fit.mode = FlavorFit::Mode::kNoVictims;
    return fit;
  };
  return oracle;
}

// Each pod set gives up the same share of what it can spare: `cut` out of `spare` pods in all.
std::vector<std::int32_t> CountsAfterCut(const Demand& demand, std::int64_t cut, std::int64_t spare) {
  std::vector<std::int32_t> counts = demand.counts;
  for (std::size_t i = 0; i < counts.size(); ++i)
    counts[i] -= static_cast<std::int32_t>(static_cast<__int128>(counts[i] - demand.min_counts[i]) * cut / spare);
  return counts;
}

}  // namespace

Nomination Nominate(const Contender& head, const Roster& roster, Board& board, VictimSearch& search) {
  const Demand& demand = head.demand->demand;
  if (!demand.uncovered.empty()) return {&head, {.mode = Assignment::Mode::kNoFit}};
  const PreemptionOracle oracle = OracleFor(head, roster, board, search);
  const FlavorScan scan = board.LineOf(*head.queue).ScanOf(head);
  const auto attempt = [&](std::span<const std::int32_t> counts) {
    Nomination nomination{&head, AssignFlavors(demand, counts, board.usage, scan, oracle)};
    if (nomination.assignment.mode == Assignment::Mode::kPreempt && oracle.ask) {
      QuotaCharge charge = nomination.assignment.charge;
      std::erase_if(charge, [](const CellAmount& part) { return part.amount == 0; });
      nomination.victims = search.Find({head, charge, nomination.assignment.contested});
    }
    return nomination;
  };

  Nomination best = attempt(demand.counts);
  if (best.can_proceed() || demand.counts == demand.min_counts || !roster.IsOn("PartialAdmission")) return best;
  std::int64_t spare = 0;
  for (std::size_t i = 0; i < demand.counts.size(); ++i) spare += demand.counts[i] - demand.min_counts[i];
  for (std::int64_t low = 0, high = spare + 1; low < high;) {
    const std::int64_t cut = (low + high) / 2;
    Nomination smaller = attempt(CountsAfterCut(demand, cut, spare));
    if (smaller.can_proceed()) {
      best = std::move(smaller);
      high = cut;
    } else {
      low = cut + 1;
    }
  }
  return best;
}

}  // namespace runlens
