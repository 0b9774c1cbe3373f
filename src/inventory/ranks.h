#pragma once

#include "model/run.h"

namespace runlens {

// Gives each pod its role and rank, from the labels of whichever operator made it, and sorts the pods by them.
void AssignRanks(Run& run);

}  // namespace runlens
