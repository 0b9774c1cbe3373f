#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "admission/roster.h"

namespace runlens {

using Victims = std::vector<const QuotaHolder*>;

// What a Workload would preempt for.
struct QuotaClaim {
  const Contender& preemptor;
  const QuotaCharge& charge;  // Without amounts of zero.
  std::span<const QuotaCell* const> contested;
};

// Finds whom Kueue would preempt. It leaves the board as it was, and must not outlive a change to it.
class VictimSearch {
 public:
  VictimSearch(Roster& roster, Board& board) : roster_(&roster), board_(&board) {}

  // None of them could be spared. Empty if no preemption that is allowed would make room.
  Victims Find(const QuotaClaim& claim);

 private:
  class Classic;
  class Fair;

  // A child of a cohort that is over its own quota.
  struct Borrower {
    const QuotaNode* node;
    std::vector<const QuotaCell*> cells;  // Those in which it is.
    std::int32_t lowest_priority;         // Of the holders at or below it.
    FairShare share;
  };

  Victims FindClassic(const QuotaClaim& claim, const Victims& own);
  Victims FindFair(const QuotaClaim& claim, const Victims& own);

  // Returns the lowest priority of those that could be taken from `node`.
  std::int32_t Survey(const QuotaNode& node);
  static bool BorrowsWhatIsContested(const Borrower& borrower, const QuotaClaim& claim);
  // Only a priority below this can be reclaimed from another queue.
  static std::int64_t ReclaimBound(const QuotaClaim& claim);
  // Adds those that hold what is contested, and have a priority below `bound`.
  void AddCandidates(const QuotaNode& queue, std::int64_t bound, const QuotaClaim& claim, Victims& candidates) const;
  Victims OwnCandidates(const QuotaClaim& claim) const;
  // Within the preemptor's own queue, or among all others.
  void SortCandidates(Victims& candidates) const;
  bool Fits(const QuotaClaim& claim, bool may_borrow) const;
  // `taken` are refunded, and the claim fits. Gives back those that it does not need, and then charges all again.
  Victims SpareWhoCanStay(const QuotaClaim& claim, bool may_borrow, Victims taken);
  void Refund(const Victims& holders);
  void Recharge(const Victims& holders);

  Roster* roster_;
  Board* board_;
  // By cohort: the highest share first under fair sharing, and else the lowest priority.
  std::map<const QuotaNode*, std::vector<Borrower>> borrowers_;
};

// Whether a preemption policy lets any Workload go.
inline bool Allows(const Text& policy) { return !policy.empty() && policy != "Never"; }

}  // namespace runlens
