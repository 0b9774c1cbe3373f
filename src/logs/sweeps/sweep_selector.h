#pragma once

#include <vector>

#include "logs/store.h"

namespace runlens {

// Selects the lines of all `runs`, each of which has its `run_id`, so that a store is asked once for all of them.
LogSelector SelectorOfSweep(std::vector<LogSelector> runs);

}  // namespace runlens
