#pragma once

#include "cluster/cluster.h"
#include "metrics/prometheus_writer.h"

namespace runlens {

// Runs, GPUs, queues' waits and the state of the sources. What could not be read gives no series, never a zero.
void WriteClusterMetrics(Cluster& cluster, const Snapshot& snapshot, PrometheusWriter& out);

}  // namespace runlens
