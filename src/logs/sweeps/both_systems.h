#pragma once

#include "logs/store.h"

namespace runlens {

// For a sweep with runs on Kubernetes and on Nomad. Nomad's lines have no times, so they count as the older ones.
LogStorePtr StoreOfBothSystems(LogStorePtr kubernetes, LogStorePtr nomad);

}  // namespace runlens
