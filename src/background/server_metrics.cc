#include "background/server_metrics.h"

#include <utility>

#include "background/cluster_metrics.h"
#include "background/failure_diagnoser.h"

namespace runlens {

ServerMetrics::ServerMetrics(Cluster& cluster, const HistoryAccess& history, Publishing publishing,
                             WorkloadReports reports)
    : cluster_(&cluster), history_(&history), publisher_(cluster, std::move(publishing), std::move(reports)) {
  publisher_.Start();
}

void ServerMetrics::Count(const DiagnosedFailure& failure) {
  // An earlier process has counted what failed before this one began. A recording has no earlier process.
  const bool is_old = failure.predates_start && !cluster_->IsRecorded();
  const Run& run = *failure.explained.run;
  if (!failure.is_new || is_old || run.is_background) return;
  failures_.Add(run.ns, failure.explained.verdict.cause, cluster_->Now());
}

void ServerMetrics::Write(PrometheusWriter& out) {
  out.Add("runlens_synced", {}, cluster_->IsSynced() ? 1 : 0);
  if (const HistoryAccess& history = *history_; history.place() != nullptr) {
    out.Add("runlens_history_up", {}, history.problem().empty() ? 1 : 0);
    out.Add("runlens_history_failed_writes_total", {}, static_cast<double>(history.failed_writes()));
  }
  publisher_.Write(out);
  const Snapshot snapshot = cluster_->TakeSnapshot();
  WriteClusterMetrics(*cluster_, snapshot, out);
  failures_.Write(snapshot, out);
}

}  // namespace runlens
