#include <algorithm>
#include <limits>

#include "admission/victim_search.h"

namespace runlens {

// Takes candidates in Kueue's order until the claim fits: first from the queues over which the preemptor's own quota
// or a nearer cohort's gives it an advantage, then from the other queues, and then from its own.
class VictimSearch::Classic {
 public:
  Classic(VictimSearch& search, const QuotaClaim& claim, const Victims& own)
      : search_(&search),
        claim_(&claim),
        own_(&own),
        queue_(claim.preemptor.queue),
        policy_(&queue_->queue()->preemption),
        usage_(&search.board_->usage) {}

  Victims Find() {
    search_->Refund(*own_);
    const bool can_avoid_borrowing = std::ranges::none_of(
        claim_->charge, [&](const CellAmount& part) { return usage_->Exceeds(*part.cell, part.amount); });
    search_->Recharge(*own_);
    const bool may_preempt_to_borrow = Allows(policy_->borrow_within_cohort);
    const bool is_under_nominal = std::ranges::all_of(
        claim_->contested, [&](const QuotaCell* cell) { return usage_->Used(*cell) < cell->subtree; });
    const bool tries_without_borrowing = can_avoid_borrowing && (may_preempt_to_borrow || is_under_nominal);
    Gather(tries_without_borrowing);

    if (!tries_without_borrowing || (outranked_.empty() && others_.empty())) return Attempt(true);
    const bool borrows_first = may_preempt_to_borrow || !outranked_.empty();
    Victims victims = Attempt(borrows_first);
    return victims.empty() ? Attempt(!borrows_first) : victims;
  }

 private:
  // Leaves out those that no attempt could take.
  void Gather(bool tries_without_borrowing) {
    if (!Allows(policy_->reclaim_within_cohort)) return;
    QuotaCharge left = claim_->charge;
    bool has_advantage = false;
    for (const QuotaNode* side = queue_; side->parent() != nullptr; side = side->parent()) {
      bool is_covered = true;
      for (auto& [cell, amount] : left) {
        is_covered = is_covered && !usage_->Exceeds(*cell, amount);
        amount = std::max<Amount>(amount - usage_->KeptAndUnused(*cell), 0);
        cell = cell->parent;
      }
      has_advantage = has_advantage || is_covered;
      const std::int64_t bound = has_advantage || tries_without_borrowing ? ReclaimBound(*claim_) : BorrowingBound();
      GatherBelow(*side->parent(), side, bound, has_advantage ? outranked_ : others_);
    }
    search_->SortCandidates(outranked_);
    search_->SortCandidates(others_);
  }

  void GatherBelow(const QuotaNode& cohort, const QuotaNode* except, std::int64_t bound, Victims& candidates) {
    for (const Borrower& borrower : search_->borrowers_[&cohort]) {
      if (borrower.lowest_priority >= bound) break;
      if (borrower.node == except || !BorrowsWhatIsContested(borrower, *claim_)) continue;
      if (borrower.node->queue() == nullptr) {
        GatherBelow(*borrower.node, nullptr, bound, candidates);
      } else {
        search_->AddCandidates(*borrower.node, bound, *claim_, candidates);
      }
    }
  }

  // Only a priority below this yields to a preemptor that ends up borrowing.
  std::int64_t BorrowingBound() const {
    if (!Allows(policy_->borrow_within_cohort)) return std::numeric_limits<std::int64_t>::min();
    const std::int32_t priority = claim_->preemptor.priority();
    return std::min<std::int64_t>(priority, std::int64_t{policy_->max_priority_threshold.value_or(priority)} + 1);
  }

  // Its queue, and each cohort above that the preemptor is not in.
  bool StillBorrows(const QuotaHolder& holder) const {
    for (const QuotaNode* node = holder.contender->queue; !node->Contains(*queue_); node = node->parent()) {
      const bool borrows = std::ranges::any_of(claim_->contested, [&](const QuotaCell* contested) {
        const QuotaCell* cell = node->FindCell(contested->of);
        return cell != nullptr && usage_->Exceeds(*cell);
      });
      if (!borrows) return false;
    }
    return true;
  }

  Victims Attempt(bool may_borrow) {
    const std::int64_t bound = may_borrow ? BorrowingBound() : ReclaimBound(*claim_);
    Victims taken;
    for (const Victims* candidates : std::initializer_list<const Victims*>{&outranked_, &others_, own_}) {
      for (const QuotaHolder* holder : *candidates) {
        if ((candidates == &others_ && holder->contender->priority() >= bound) || !StillBorrows(*holder)) continue;
        usage_->Refund(holder->charge());
        taken.push_back(holder);
        if (search_->Fits(*claim_, may_borrow)) return search_->SpareWhoCanStay(*claim_, may_borrow, std::move(taken));
      }
    }
    search_->Recharge(taken);
    return {};
  }

  VictimSearch* search_;
  const QuotaClaim* claim_;
  const Victims* own_;
  const QuotaNode* queue_;
  const PreemptionPolicy* policy_;
  QuotaUsage* usage_;
  Victims outranked_;
  Victims others_;
};

Victims VictimSearch::FindClassic(const QuotaClaim& claim, const Victims& own) {
  return Classic(*this, claim, own).Find();
}

}  // namespace runlens
