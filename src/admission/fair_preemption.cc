#include <algorithm>
#include <deque>
#include <optional>

#include "admission/victim_search.h"

namespace runlens {
namespace {

// Hands out candidates from the queue of the highest share, found by going down through the cohorts of the highest.
class TargetOrder {
 public:
  // The candidates of each queue are in order.
  TargetOrder(const Victims& candidates, const QuotaNode& preemptor, const QuotaUsage& usage, FairShares& shares)
      : preemptor_(&preemptor), usage_(&usage), shares_(&shares) {
    for (const QuotaHolder* holder : candidates) {
      const QuotaNode* node = holder->contender->queue;
      std::deque<const QuotaHolder*>& pool = pools_[node];
      for (bool is_new = pool.empty(); is_new && node->parent() != nullptr; node = node->parent()) {
        std::vector<const QuotaNode*>& siblings = children_[node->parent()];
        is_new = siblings.empty();
        siblings.push_back(node);
      }
      pool.push_back(holder);
    }
  }

  // What is left of that queue's candidates, to take from. Null when there are no more.
  std::deque<const QuotaHolder*>* Next() {
    const QuotaNode& root = preemptor_->root();
    while (!IsSpent(root)) {
      const QuotaNode* node = &root;
      while (node != nullptr && node->queue() == nullptr) node = HighestChildOf(*node);
      if (node != nullptr) return &pools_[node];
    }
    return nullptr;
  }

 private:
  bool IsSpent(const QuotaNode& node) {
    if (node.queue() == nullptr ? children_[&node].empty() : pools_[&node].empty()) return true;
    const auto borrows = [&](const auto& entry) { return usage_->Exceeds(entry.second); };
    return !node.Contains(*preemptor_) && std::ranges::none_of(node.cells(), borrows);
  }

  bool WinsATie(const QuotaNode& a, const QuotaNode& b) {
    if (a.queue() == nullptr || b.queue() == nullptr) return b.queue() != nullptr;
    if (&a == preemptor_ || &b == preemptor_) return &b == preemptor_;
    return *pools_[&a].front() < *pools_[&b].front();
  }

  const QuotaNode* HighestChildOf(const QuotaNode& cohort) {
    std::vector<const QuotaNode*>& children = children_[&cohort];
    std::erase_if(children, [&](const QuotaNode* child) { return IsSpent(*child); });
    const QuotaNode* highest = nullptr;
    FairShare highest_share;
    for (const QuotaNode* child : children) {
      const FairShare share = shares_->Of(*child, *usage_);
      if (highest != nullptr && (share < highest_share || (share == highest_share && !WinsATie(*child, *highest))))
        continue;
      highest = child;
      highest_share = share;
    }
    return highest;
  }

  const QuotaNode* preemptor_;
  const QuotaUsage* usage_;
  FairShares* shares_;
  std::map<const QuotaNode*, std::deque<const QuotaHolder*>> pools_;
  std::map<const QuotaNode*, std::vector<const QuotaNode*>> children_;  // Those that may have candidates left.
};

// The child of the lowest cohort that holds both, on the side of `node`.
const QuotaNode& SideOf(const QuotaNode& node, const QuotaNode& other) {
  return node.parent()->Contains(other) ? node : SideOf(*node.parent(), other);
}

}  // namespace

// Takes from the highest shares, for as long as that leaves the preemptor's side with the lower one.
// Throughout the search the claim is charged, so that the preemptor's share is the one that it would have.
class VictimSearch::Fair {
 public:
  Fair(VictimSearch& search, const QuotaClaim& claim)
      : search_(&search),
        claim_(&claim),
        queue_(claim.preemptor.queue),
        usage_(&search.board_->usage),
        shares_(&search.roster_->shares()) {}

  Victims Find(const Victims& own) {
    const std::vector<Text>& strategies = search_->roster_->settings().preemption_strategies;
    usage_->Charge(claim_->charge);
    is_within_nominal_ =
        search_->roster_->IsOn("FairSharingPreemptWithinNominal") &&
        std::ranges::none_of(claim_->contested, [&](const QuotaCell* cell) { return usage_->Exceeds(*cell); });
    Victims candidates = GatherOthers(own);
    candidates.insert(candidates.end(), own.begin(), own.end());
    const bool by_final_share = strategies.empty() || strategies.front() != "LessThanInitialShare";
    const bool fits = FirstPass(candidates, by_final_share) || (strategies.size() != 1 && SecondPass());
    usage_->Refund(claim_->charge);
    if (fits) return search_->SpareWhoCanStay(*claim_, true, std::move(taken_));
    search_->Recharge(taken_);
    return {};
  }

 private:
  // Leaves out the sides whose share is below the lowest that the preemptor's could fall to: none of theirs would pass.
  Victims GatherOthers(const Victims& own) {
    Victims others;
    if (!Allows(queue_->queue()->preemption.reclaim_within_cohort)) return others;
    search_->Refund(own);
    for (const QuotaNode* side = queue_; side->parent() != nullptr; side = side->parent()) {
      const bool needs_no_test = is_within_nominal_ || !others.empty();
      const FairShare floor = needs_no_test ? FairShare() : shares_->Of(*side, *usage_);
      for (const Borrower& borrower : search_->borrowers_[side->parent()]) {
        if (borrower.share < floor) break;
        if (borrower.node != side) GatherFrom(borrower, others);
      }
    }
    search_->Recharge(own);
    search_->SortCandidates(others);
    return others;
  }

  void GatherFrom(const Borrower& borrower, Victims& others) {
    if (borrower.node->queue() == nullptr) {
      for (const Borrower& child : search_->borrowers_[borrower.node]) GatherFrom(child, others);
    } else if (BorrowsWhatIsContested(borrower, *claim_)) {
      search_->AddCandidates(*borrower.node, ReclaimBound(*claim_), *claim_, others);
    }
  }

  bool IsFairToTake(const QuotaHolder& holder, bool by_final_share) {
    const QuotaNode& target = *holder.contender->queue;
    const FairShare ours = shares_->Of(SideOf(*queue_, target), *usage_);
    if (!by_final_share) return ours < shares_->Of(SideOf(target, *queue_), *usage_);
    usage_->Refund(holder.charge());
    const FairShare theirs = shares_->Of(SideOf(target, *queue_), *usage_);
    usage_->Charge(holder.charge());
    return ours <= theirs;
  }

  // Returns whether the claim then fits.
  bool Take(const QuotaHolder& holder) {
    usage_->Refund(holder.charge());
    taken_.push_back(&holder);
    usage_->Refund(claim_->charge);
    const bool fits = search_->Fits(*claim_, true);
    usage_->Charge(claim_->charge);
    return fits;
  }

  bool FirstPass(const Victims& candidates, bool by_final_share) {
    TargetOrder order(candidates, *queue_, *usage_, *shares_);
    while (std::deque<const QuotaHolder*>* pool = order.Next()) {
      const bool needs_no_test = is_within_nominal_ || pool->front()->contender->queue == queue_;
      while (!pool->empty() && !needs_no_test && !IsFairToTake(*pool->front(), by_final_share)) {
        passed_over_.push_back(pool->front());
        pool->pop_front();
      }
      if (pool->empty()) continue;
      if (Take(*pool->front())) return true;
      pool->pop_front();
    }
    return false;
  }

  // Takes at most one from each queue.
  bool SecondPass() {
    TargetOrder order(passed_over_, *queue_, *usage_, *shares_);
    while (std::deque<const QuotaHolder*>* pool = order.Next()) {
      if (IsFairToTake(*pool->front(), false) && Take(*pool->front())) return true;
      pool->clear();
    }
    return false;
  }

  VictimSearch* search_;
  const QuotaClaim* claim_;
  const QuotaNode* queue_;
  QuotaUsage* usage_;
  FairShares* shares_;
  bool is_within_nominal_ = false;
  Victims taken_;
  Victims passed_over_;
};

Victims VictimSearch::FindFair(const QuotaClaim& claim, const Victims& own) { return Fair(*this, claim).Find(own); }

}  // namespace runlens
