#pragma once

#include "admission/roster.h"

// Where a Workload stands once scheduling has settled, and what that rests on.
namespace runlens {

Standing StandingOfHolder(const QuotaHolder& holder, Roster& roster, const Board& board);
Standing StandingOfWaiter(const Contender& contender, Roster& roster, const Board& board);
// For one that is barred, or backs off.
Standing StandingOutsideLine(const Contender& contender, Roster& roster, const Board& board);

// Whether Workloads that were not read could well change it: as victims, or by coming first.
bool RestsOnRivals(const Contender& contender, const Standing& standing);

}  // namespace runlens
