#pragma once

#include <memory>

#include "logs/store.h"
#include "operations/operation.h"

namespace runlens {

class KubernetesClient;

// The log store that `settings` name. `kubernetes` can be null.
Result<LogStorePtr> WireLogStore(const Arguments& settings, std::shared_ptr<const KubernetesClient> kubernetes);

}  // namespace runlens
