#pragma once

#include <memory>

#include "logs/stores.h"
#include "operations/operation.h"

namespace runlens {

class KubernetesClient;

// The log store that `settings` name. `kubernetes` can be null, and `recording` is empty for a live cluster.
Result<LogStorePtr> WireLogStore(const Arguments& settings, std::shared_ptr<const KubernetesClient> kubernetes,
                                 RecordedFiles recording);

}  // namespace runlens
