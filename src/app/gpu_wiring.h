#pragma once

#include <memory>

#include "logs/stores.h"
#include "operations/operation.h"
#include "telemetry/gpu_store.h"

namespace runlens {

class KubernetesClient;

// The store that --gpu-metrics names. `kubernetes` can be null, and `recording` is empty for a live cluster.
Result<GpuStorePtr> WireGpuStore(const Arguments& settings, std::shared_ptr<const KubernetesClient> kubernetes,
                                 RecordedFiles recording);

}  // namespace runlens
