#pragma once

#include <vector>

#include "model/revision.h"
#include "model/run.h"
#include "rollout/settling.h"

namespace runlens {

// The containers of `revision`, or with none of the whole run, that neither a probe nor minReadySeconds vouches for.
// `is_up` is the word of the run's controller.
std::vector<Unproven> FindUnproven(const Run& run, const Revision* revision, bool is_up);

}  // namespace runlens
