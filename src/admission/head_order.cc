#include "admission/head_order.h"

#include <algorithm>

namespace runlens {

bool HeadOrder::Rank::operator<(const Rank& other) const {
  if (borrowing != other.borrowing) return borrowing < other.borrowing;
  return share == other.share ? place < other.place : share < other.share;
}

HeadOrder::HeadOrder(const std::vector<const Nomination*>& heads, Roster& roster, QuotaUsage& usage)
    : roster_(&roster),
      usage_(&usage),
      root_(&heads.front()->contender->queue->root()),
      is_tournament_(roster.settings().fair_sharing && root_->queue() == nullptr) {
  for (const Nomination* head : heads) groups_[&GroupOf(*head)].push_back(RankOf(*head, *head->contender->queue));
  for (auto& [cohort, ranks] : groups_) std::sort(ranks.rbegin(), ranks.rend());
}

const QuotaNode& HeadOrder::GroupOf(const Nomination& head) const {
  return is_tournament_ ? *head.contender->queue->parent() : *root_;
}

HeadOrder::Rank HeadOrder::RankOf(const Nomination& head, const QuotaNode& side) {
  const QuotaCharge& charge = head.assignment.charge;
  Rank rank{.borrowing = head.assignment.borrowing, .place = head.contender->place, .head = &head};
  if (!roster_->IsOn("PrioritySortingWithinCohort")) rank.place.priority = 0;
  if (!is_tournament_) return rank;
  usage_->Charge(charge);
  const auto borrows = [&](const CellAmount& part) {
    return part.amount > 0 && usage_->Exceeds(*side.FindCell(part.cell->of));
  };
  rank.borrowing = roster_->IsOn("FairSharingPrioritizeNonBorrowing") && std::ranges::any_of(charge, borrows) ? 1 : 0;
  rank.share = roster_->shares().Of(side, *usage_);
  usage_->Refund(charge);
  return rank;
}

std::optional<HeadOrder::Rank> HeadOrder::WinnerIn(const QuotaNode& cohort) {
  const std::vector<Rank>& own = groups_[&cohort];
  std::optional<Rank> winner = own.empty() ? std::nullopt : std::optional(own.back());
  for (const QuotaNode* child : cohort.children()) {
    if (!is_tournament_ || child->queue() != nullptr) break;
    const std::optional<Rank> below = WinnerIn(*child);
    if (!below) continue;
    const Rank rank = RankOf(*below->head, *child);
    if (!winner || rank < *winner) winner = rank;
  }
  return winner;
}

const Nomination* HeadOrder::Next() {
  const std::optional<Rank> winner = WinnerIn(*root_);
  if (!winner) return nullptr;
  groups_[&GroupOf(*winner->head)].pop_back();
  return winner->head;
}

}  // namespace runlens
