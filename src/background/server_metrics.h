#pragma once

#include <string>
#include <string_view>

#include "background/failure_counts.h"
#include "background/metrics_publisher.h"
#include "cluster/cluster.h"
#include "history/identity/history_access.h"
#include "metrics/request_stats.h"

namespace runlens {

struct DiagnosedFailure;

// All that a server tells of itself and of its cluster in figures. Thread-safe.
class ServerMetrics {
 public:
  // Starts publishing. `cluster` and `history` must outlive it.
  ServerMetrics(Cluster& cluster, const HistoryAccess& history, Publishing publishing, WorkloadReports reports,
                std::string_view version);

  // A listener for the FailureDiagnoser.
  void Count(const DiagnosedFailure& failure);
  RequestStats& requests() { return requests_; }
  // The body of /metrics.
  std::string Expose();

 private:
  Cluster* cluster_;
  const HistoryAccess* history_;
  std::string version_;
  FailureCounts failures_;
  RequestStats requests_;
  MetricsPublisher publisher_;
};

}  // namespace runlens
