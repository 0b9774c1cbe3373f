#pragma once

#include "inventory/snapshot.h"

namespace runlens {

// Whether a record or Workloads of OpenRL say what state the run is in. Otherwise only its pods can.
bool IsDescribedByOpenRl(const Run& run);

// For such a run, sets all from `outcome` to its GPUs. Needs the health of its pods.
void SettleOpenRlRun(Run& run, const Snapshot& snapshot);

// Whether a run in `ns` that has no Workload of OpenRL is known to have none.
bool OpenRlWorkloadsWereListed(const Snapshot& snapshot, std::string_view ns);

}  // namespace runlens
