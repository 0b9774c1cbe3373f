#pragma once

#include <map>
#include <optional>
#include <vector>

#include "admission/nomination.h"

namespace runlens {

// The order in which one cycle serves the heads of a cohort tree. Under fair sharing it is a tournament at each
// cohort, which goes by the usage at the time.
class HeadOrder {
 public:
  // There is at least one head.
  HeadOrder(const std::vector<const Nomination*>& heads, Roster& roster, QuotaUsage& usage);

  // Null after the last.
  const Nomination* Next();

 private:
  // The lowest goes first.
  struct Rank {
    int borrowing = 0;
    FairShare share;
    QueueEntry place;
    const Nomination* head = nullptr;

    bool operator<(const Rank& other) const;
  };

  // As the representative of `side`, which is its queue or a cohort above.
  Rank RankOf(const Nomination& head, const QuotaNode& side);
  std::optional<Rank> WinnerIn(const QuotaNode& cohort);
  const QuotaNode& GroupOf(const Nomination& head) const;

  Roster* roster_;
  QuotaUsage* usage_;
  const QuotaNode* root_;
  bool is_tournament_;
  // By cohort, its own queues' heads, the last one first. No other head changes their ranks.
  std::map<const QuotaNode*, std::vector<Rank>> groups_;
};

}  // namespace runlens
