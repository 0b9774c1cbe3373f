#pragma once

#include <vector>

#include "admission/roster.h"

namespace runlens {

// An admission, or with victims the preemption that makes room for one.
struct Move {
  const Contender* contender;
  Assignment assignment;
  std::vector<const Contender*> victims;
};

// Runs the scheduling cycles of one cohort tree up to the first that admits or preempts, and returns what that one
// does, for the caller to carry out. Empty if none ever would. On the way it parks the heads that are refused.
// Kueue found no nodes for some Workloads, and these are tried again only if `nodes_were_freed`.
std::vector<Move> RunCycles(const QuotaNode& root, bool nodes_were_freed, Roster& roster, Board& board);

}  // namespace runlens
