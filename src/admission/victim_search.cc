#include "admission/victim_search.h"

#include <algorithm>
#include <limits>

namespace runlens {
namespace {

bool IsContested(const QuotaCell& cell, const QuotaClaim& claim) {
  return std::ranges::any_of(claim.contested, [&](const QuotaCell* contested) { return contested->of == cell.of; });
}

}  // namespace

Victims VictimSearch::Find(const QuotaClaim& claim) {
  const QuotaNode& queue = *claim.preemptor.queue;
  const PreemptionPolicy& policy = queue.queue()->preemption;
  Victims own = OwnCandidates(claim);
  const bool may_reclaim = queue.parent() != nullptr && Allows(policy.reclaim_within_cohort);
  if (own.empty() && !may_reclaim) return {};

  // Past its borrowing limit, no other queue's victims would help.
  Refund(own);
  const bool is_within_limit = std::ranges::all_of(claim.charge, [&](const CellAmount& part) {
    return SaturatingAdd(board_->usage.Used(*part.cell), part.amount) <= part.cell->Potential();
  });
  Recharge(own);
  if (!is_within_limit) return {};

  if (may_reclaim && !borrowers_.contains(&queue.root())) Survey(queue.root());
  SortCandidates(own);
  return roster_->settings().fair_sharing ? FindFair(claim, own) : FindClassic(claim, own);
}

std::int32_t VictimSearch::Survey(const QuotaNode& node) {
  std::int32_t lowest = std::numeric_limits<std::int32_t>::max();
  if (node.queue() != nullptr) {
    const auto holders = board_->LineOf(node).holders();
    return holders.empty() ? lowest : holders.front().contender->priority();
  }
  std::vector<Borrower>& borrowers = borrowers_[&node];
  for (const QuotaNode* child : node.children()) {
    Borrower borrower{.node = child, .lowest_priority = Survey(*child)};
    lowest = std::min(lowest, borrower.lowest_priority);
    for (const auto& [of, cell] : child->cells()) {
      if (board_->usage.Exceeds(cell)) borrower.cells.push_back(&cell);
    }
    if (borrower.cells.empty() || (child->queue() != nullptr && !IsActive(*child->queue()))) continue;
    if (roster_->settings().fair_sharing) borrower.share = roster_->shares().Of(*child, board_->usage);
    borrowers.push_back(std::move(borrower));
  }
  std::ranges::sort(borrowers, [](const Borrower& a, const Borrower& b) {
    return a.share == b.share ? a.lowest_priority < b.lowest_priority : a.share > b.share;
  });
  return lowest;
}

bool VictimSearch::BorrowsWhatIsContested(const Borrower& borrower, const QuotaClaim& claim) {
  return std::ranges::any_of(borrower.cells, [&](const QuotaCell* cell) { return IsContested(*cell, claim); });
}

std::int64_t VictimSearch::ReclaimBound(const QuotaClaim& claim) {
  const bool takes_any = claim.preemptor.queue->queue()->preemption.reclaim_within_cohort == "Any";
  return takes_any ? std::numeric_limits<std::int64_t>::max() : claim.preemptor.priority();
}

void VictimSearch::AddCandidates(const QuotaNode& queue, std::int64_t bound, const QuotaClaim& claim,
                                 Victims& candidates) const {
  const auto is_contested = [&](const CellAmount& part) { return IsContested(*part.cell, claim); };
  for (const QuotaHolder& holder : board_->LineOf(queue).holders()) {
    if (holder.contender->priority() >= bound) break;
    if (std::ranges::any_of(holder.charge(), is_contested)) candidates.push_back(&holder);
  }
}

Victims VictimSearch::OwnCandidates(const QuotaClaim& claim) const {
  const Contender& preemptor = claim.preemptor;
  const Text& policy = preemptor.queue->queue()->preemption.within_queue;
  Victims own;
  if (!Allows(policy)) return own;
  const bool takes_newer_peers = policy == "LowerOrNewerEqualPriority";
  AddCandidates(*preemptor.queue, std::int64_t{preemptor.priority()} + (takes_newer_peers ? 1 : 0), claim, own);
  std::erase_if(own, [&](const QuotaHolder* holder) {
    const Contender& other = *holder->contender;
    return other.workload == preemptor.replaces ||
           (other.priority() == preemptor.priority() && other.place.since <= preemptor.place.since);
  });
  return own;
}

void VictimSearch::SortCandidates(Victims& candidates) const {
  std::ranges::sort(candidates, [](const QuotaHolder* a, const QuotaHolder* b) { return *a < *b; });
  // Under admission fair sharing, a queue's places in that order go to its heaviest users first.
  std::map<const QuotaNode*, std::vector<std::size_t>> places;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const QuotaNode* queue = candidates[i]->contender->queue;
    if (board_->LineOf(*queue).feeder_count() > 1) places[queue].push_back(i);
  }
  for (const auto& [queue, indexes] : places) {
    const QueueLine& line = board_->LineOf(*queue);
    Victims members;
    for (const std::size_t i : indexes) members.push_back(candidates[i]);
    std::ranges::stable_sort(members, std::greater(),
                             [&](const QuotaHolder* h) { return line.UsageOf(h->contender->feeder); });
    for (std::size_t i = 0; i < members.size(); ++i) candidates[indexes[i]] = members[i];
  }
}

bool VictimSearch::Fits(const QuotaClaim& claim, bool may_borrow) const {
  const auto borrows = [&](const CellAmount& part) { return board_->usage.Exceeds(*part.cell, part.amount); };
  return board_->usage.Fits(claim.charge) && (may_borrow || std::ranges::none_of(claim.charge, borrows));
}

Victims VictimSearch::SpareWhoCanStay(const QuotaClaim& claim, bool may_borrow, Victims taken) {
  for (std::size_t i = taken.size() - 1; i-- > 0;) {
    board_->usage.Charge(taken[i]->charge());
    if (Fits(claim, may_borrow)) {
      taken[i] = nullptr;
    } else {
      board_->usage.Refund(taken[i]->charge());
    }
  }
  std::erase(taken, nullptr);
  Recharge(taken);
  return taken;
}

void VictimSearch::Refund(const Victims& holders) {
  for (const QuotaHolder* holder : holders) board_->usage.Refund(holder->charge());
}

void VictimSearch::Recharge(const Victims& holders) {
  for (const QuotaHolder* holder : holders) board_->usage.Charge(holder->charge());
}

}  // namespace runlens
