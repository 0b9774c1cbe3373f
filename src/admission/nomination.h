#pragma once

#include "admission/victim_search.h"

namespace runlens {

// What Kueue would do for the head of a queue, if no other head came first.
struct Nomination {
  const Contender* contender = nullptr;
  Assignment assignment;
  Victims victims;

  // Whether it can be admitted, at once or when its victims have left.
  bool can_proceed() const { return assignment.mode == Assignment::Mode::kFit || !victims.empty(); }
};

// At its full size if that can proceed, and else at the largest that can.
Nomination Nominate(const Contender& head, const Roster& roster, Board& board, VictimSearch& search);

}  // namespace runlens
