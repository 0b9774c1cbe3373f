#pragma once

#include "metrics/prometheus_writer.h"
#include "operations/services.h"

namespace runlens {

// Runs, GPUs, queues' waits and the state of the sources. What could not be read gives no series, never a zero.
void WriteClusterMetrics(Services& services, const Snapshot& snapshot, PrometheusWriter& out);

}  // namespace runlens
