#include <functional>
#include <memory>
#include <utility>

#include <thread>
#include "app/history_wiring.h"
#include "app/metrics_wiring.h"
#include "app/server_wiring.h"
#include "background/failure_diagnoser.h"
#include "background/server_metrics.h"
#include "base/allocator.h"
#include "commands/commands.h"
#include "operations/services.h"
#include "server/server.h"

namespace runlens {
namespace {

// Or a list or a large reply would leave its mark on the server's memory for good.
void TrimHeaps(const Cluster& cluster, const std::stop_token& stop) {
  while (!cluster.IsSynced() && SleepFor(100ms, stop)) {
  }
  KeepHeapsTight();
  while (SleepFor(10s, stop)) ReleaseFreeMemory();
}

Result<ExitCode> RunServer(Invocation& invocation) {
  const Arguments& settings = invocation.settings();
  const Result<Services*> services = invocation.services();
  RETURN_IF_ERROR(services);
  Result<ServerOptions> options = WireServer(settings, **services);
  RETURN_IF_ERROR(options);
  Result<Publishing> publishing = WirePublishing(settings, settings.GetAll("kueue-metrics"));
  RETURN_IF_ERROR(publishing);
  const std::vector<std::string_view> event_namespaces = settings.GetAll("workload-events-namespace");
  const WorkloadReports reports{.events = !settings.Has("no-workload-events"),
                                .goodput = !settings.Has("no-goodput"),
                                .event_namespaces = {event_namespaces.begin(), event_namespaces.end()}};
  Cluster& cluster = (*services)->cluster;
  ShareFewHeaps();
  const std::jthread trimmer([&](const std::stop_token& stop) { TrimHeaps(cluster, stop); });
  ServerMetrics metrics(cluster, (*services)->history, *std::move(publishing), reports, RUNLENS_VERSION);
  options->metrics = [&] { return metrics.Expose(); };
  options->on_reply = std::bind_front(&RequestStats::Add, &metrics.requests());
  const Result<std::unique_ptr<HistoryRecorder>> recorder = StartRecording(settings, **services);
  RETURN_IF_ERROR(recorder);
  const FailureDiagnoser diagnoser(cluster, [&](const DiagnosedFailure& failure) {
    (*services)->changes.Touch(failure.explained.run->id);
    metrics.Count(failure);
    if (*recorder != nullptr) (*recorder)->Note(failure.explained);
  });
  RETURN_IF_ERROR(Serve(**services, *options, invocation.CatchSignals()));
  return ExitCode::kAnswered;
}

}  // namespace

const Command& ServeCommand() {
  static const Command kCommand{.name = "serve",
                                .help = "Watch the cluster and answer over HTTP.",
                                .works_remotely = false,
                                .defaults_to_all_namespaces = true,
                                .run = RunServer};
  return kCommand;
}

}  // namespace runlens
