#include "admission/cycles.h"

#include <algorithm>
#include <set>
#include <utility>

#include "admission/head_order.h"

namespace runlens {
namespace {

// A queue's turn in each cycle. Until something moves, the same head with the same scan has the same nomination.
struct Turn {
  const QuotaNode* queue;
  Nomination nomination;
  bool is_stale = true;
  bool began_at_first_flavor = false;
  int attempts = 0;
};

// What a head that has nobody to preempt keeps from the heads behind it, so that they cannot starve it.
QuotaCharge QuotaToHoldBack(const Assignment& assignment, const QuotaUsage& usage) {
  QuotaCharge held = assignment.charge;
  for (auto& [cell, amount] : held) {
    const Amount unused = SaturatingAdd(cell->subtree, -usage.Used(*cell));
    if (assignment.borrowing == 0) {
      amount = std::clamp<Amount>(unused, 0, amount);
    } else if (cell->borrowing_limit) {
      amount = std::clamp<Amount>(SaturatingAdd(unused, *cell->borrowing_limit), 0, amount);
    }
  }
  return held;
}

// Serves the heads of one cycle in order. What it charges is given back when it ends.
class Cycle {
 public:
  Cycle(Roster& roster, Board& board) : roster_(&roster), board_(&board) {}

  std::vector<Move> Run(const std::vector<Turn>& turns) {
    std::ptrdiff_t hopeful =
        std::ranges::count_if(turns, [](const Turn& turn) { return turn.nomination.can_proceed(); });
    if (hopeful == 0) return {};
    std::vector<const Nomination*> heads;
    heads.reserve(turns.size());
    for (const Turn& turn : turns) heads.push_back(&turn.nomination);
    HeadOrder order(heads, *roster_, board_->usage);
    while (hopeful > 0) {
      const Nomination& head = *order.Next();
      if (head.can_proceed()) {
        --hopeful;
        Serve(head);
      } else if (head.assignment.mode == Assignment::Mode::kPreempt) {
        HoldBackFor(head);
      }
    }
    board_->usage.Refund(charged_);
    return std::move(moves_);
  }

 private:
  void Charge(const QuotaCharge& charge) {
    board_->usage.Charge(charge);
    charged_.insert(charged_.end(), charge.begin(), charge.end());
  }

  // One that can take back whatever is borrowed has no need to.
  void HoldBackFor(const Nomination& head) {
    if (head.contender->queue->queue()->preemption.reclaim_within_cohort == "Any") return;
    Charge(QuotaToHoldBack(head.assignment, board_->usage));
    waiting_heads_.push_back(&head);
  }

  const Workload* WhoHoldsBack(const Nomination& head) const {
    for (const Nomination* other : waiting_heads_) {
      for (const CellAmount& part : head.assignment.charge) {
        const auto is_the_same = [&](const CellAmount& theirs) { return theirs.cell->of == part.cell->of; };
        if (std::ranges::any_of(other->assignment.charge, is_the_same)) return other->contender->workload;
      }
    }
    return nullptr;
  }

  void Serve(const Nomination& head) {
    if (std::ranges::any_of(head.victims, [&](const QuotaHolder* victim) { return doomed_.contains(victim); })) return;
    Victims leaving(doomed_.begin(), doomed_.end());
    leaving.insert(leaving.end(), head.victims.begin(), head.victims.end());
    for (const QuotaHolder* holder : leaving) board_->usage.Refund(holder->charge());
    const bool fits = board_->usage.Fits(head.assignment.charge);
    for (const QuotaHolder* holder : leaving) board_->usage.Charge(holder->charge());
    board_->LineOf(*head.contender->queue).held_back_by = fits ? nullptr : WhoHoldsBack(head);
    if (!fits) return;
    Charge(head.assignment.charge);
    doomed_.insert(head.victims.begin(), head.victims.end());
    Move& move = moves_.emplace_back(Move{head.contender, head.assignment, {}});
    for (const QuotaHolder* victim : head.victims) move.victims.push_back(victim->contender);
  }

  Roster* roster_;
  Board* board_;
  QuotaCharge charged_;
  std::set<const QuotaHolder*> doomed_;
  std::vector<const Nomination*> waiting_heads_;
  std::vector<Move> moves_;
};

// Puts a head that was not served back in its line. Returns whether the queue's next turn can go otherwise.
bool Requeue(Turn& turn, QueueLine& line) {
  const Nomination& nomination = turn.nomination;
  const FlavorScan& next = nomination.assignment.next_scan;
  const bool has_flavors_left = !next.empty() && turn.attempts < kMostFlavorScans;
  if (!has_flavors_left && !nomination.can_proceed() && !turn.queue->queue()->is_strict()) {
    line.Park(*nomination.contender);
    turn = {.queue = turn.queue};
    return true;
  }
  line.SetScan(*nomination.contender, has_flavors_left ? next : FlavorScan());
  turn.is_stale = has_flavors_left || !turn.began_at_first_flavor;
  return turn.is_stale;
}

}  // namespace

std::vector<Move> RunCycles(const QuotaNode& root, bool nodes_were_freed, Roster& roster, Board& board) {
  VictimSearch search(roster, board);
  const auto renew = [&](Turn& turn) {
    const QueueLine& line = board.LineOf(*turn.queue);
    const Contender* head = line.Head();
    if (head == nullptr) return;
    turn.began_at_first_flavor = turn.began_at_first_flavor || line.ScanOf(*head).empty();
    ++turn.attempts;
    const bool is_stuck =
        head->refusal == Refusal::kInvalid || (head->refusal == Refusal::kTopology && !nodes_were_freed);
    turn.nomination =
        is_stuck ? Nomination{head, {.mode = Assignment::Mode::kNoFit}} : Nominate(*head, roster, board, search);
  };

  std::vector<Turn> turns;
  for (const QuotaNode* queue : roster.ActiveQueuesOf(root)) {
    if (board.LineOf(*queue).Head() != nullptr) turns.push_back({.queue = queue});
  }
  for (bool can_change = true; can_change;) {
    for (Turn& turn : turns) {
      if (turn.is_stale) renew(turn);
    }
    std::erase_if(turns, [](const Turn& turn) { return turn.nomination.contender == nullptr; });
    std::vector<Move> moves = Cycle(roster, board).Run(turns);
    std::set<const QuotaNode*> served;
    for (const Move& move : moves) served.insert(move.contender->queue);
    can_change = false;
    for (Turn& turn : turns) {
      if (turn.is_stale && !served.contains(turn.queue)) can_change |= Requeue(turn, board.LineOf(*turn.queue));
    }
    if (!moves.empty()) return moves;
  }
  return {};
}

}  // namespace runlens
