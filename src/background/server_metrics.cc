#include "background/server_metrics.h"

#include <utility>

#include "background/cluster_metrics.h"
#include "background/failure_diagnoser.h"

namespace runlens {

ServerMetrics::ServerMetrics(Services& services, Publishing publishing, WorkloadReports reports,
                             std::string_view version)
    : services_(&services), version_(version), publisher_(services.cluster, std::move(publishing), std::move(reports)) {
  publisher_.Start();
}

void ServerMetrics::Count(const DiagnosedFailure& failure) {
  // An earlier process has counted what failed before this one began. A recording has no earlier process.
  const bool is_old = failure.predates_start && !services_->cluster.IsRecorded();
  const Run& run = *failure.explained.run;
  if (!failure.is_new || is_old || run.is_background) return;
  failures_.Add(run.ns, failure.explained.verdict.cause, services_->cluster.Now());
}

std::string ServerMetrics::Expose() {
  PrometheusWriter out;
  out.Add("runlens_build_info", {version_}, 1);
  out.Add("runlens_synced", {}, services_->cluster.IsSynced() ? 1 : 0);
  if (const HistoryAccess& history = services_->history; history.place() != nullptr) {
    out.Add("runlens_history_up", {}, history.problem().empty() ? 1 : 0);
    out.Add("runlens_history_failed_writes_total", {}, static_cast<double>(history.failed_writes()));
  }
  requests_.Write(out);
  publisher_.Write(out);
  {
    const Snapshot snapshot = services_->cluster.TakeSnapshot();
    WriteClusterMetrics(*services_, snapshot, out);
    failures_.Write(snapshot, out);
  }
  return out.Finish();
}

}  // namespace runlens
