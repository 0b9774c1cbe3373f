#pragma once

#include "background/failure_counts.h"
#include "background/metrics_publisher.h"
#include "cluster/cluster.h"
#include "history/identity/history_access.h"

namespace runlens {

struct DiagnosedFailure;

// All that a server tells of one cluster in figures. Thread-safe.
class ServerMetrics {
 public:
  // Starts publishing. `cluster` and `history` must outlive it.
  ServerMetrics(Cluster& cluster, const HistoryAccess& history, Publishing publishing, WorkloadReports reports);

  // A listener for the FailureDiagnoser.
  void Count(const DiagnosedFailure& failure);
  // Its part of /metrics.
  void Write(PrometheusWriter& out);

 private:
  Cluster* cluster_;
  const HistoryAccess* history_;
  FailureCounts failures_;
  MetricsPublisher publisher_;
};

}  // namespace runlens
