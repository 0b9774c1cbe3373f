#include <functional>
#include <memory>
#include <thread>
#include <utility>

#include "app/server_wiring.h"
#include "base/allocator.h"
#include "base/notice.h"
#include "cli/invocation.h"
#include "commands/cluster_work.h"
#include "commands/commands.h"
#include "metrics/prometheus_writer.h"
#include "metrics/request_stats.h"
#include "operations/fleet/cluster_state.h"
#include "operations/services.h"
#include "server/server.h"

namespace runlens {
namespace {

// Or a list or a large reply would leave its mark on the server's memory for good.
void TrimHeaps(const Fleet& fleet, const std::stop_token& stop) {
  while (!fleet.IsSynced() && SleepFor(100ms, stop)) {
  }
  KeepHeapsTight();
  while (SleepFor(10s, stop)) ReleaseFreeMemory();
}

std::string ExposeMetrics(const std::vector<std::unique_ptr<ClusterWork>>& clusters, RequestStats& requests,
                          const ServerOptions::ClusterFilter& may_see) {
  PrometheusWriter out;
  out.Add("runlens_build_info", {RUNLENS_VERSION}, 1);
  requests.Write(out);
  for (const std::unique_ptr<ClusterWork>& work : clusters) {
    const Services& services = *work->services;
    if (services.fleet != nullptr) out.SetCluster(services.name);
    // For every caller, since a cluster that is down can grant no right.
    out.Add("runlens_cluster_up", {}, StateOf(services.cluster) == ClusterState::kOk ? 1 : 0);
    if (!may_see(services)) continue;
    work->metrics->Write(out);
    if (work->notifier != nullptr) work->notifier->WriteMetrics(out);
  }
  return out.Finish();
}

Result<ExitCode> RunServer(Invocation& invocation) {
  const Arguments& settings = invocation.settings();
  const Result<Fleet*> opened = invocation.fleet();
  RETURN_IF_ERROR(opened);
  Fleet& fleet = **opened;
  fleet.DropDuplicates({});
  for (const auto& [duplicate, stand_in] : fleet.dropped())
    Notice(fmt::format(R"(context "{}" is left out: it is the same cluster as "{}")", duplicate->name, stand_in->name));
  Result<ServerOptions> options = WireServer(settings, fleet);
  RETURN_IF_ERROR(options);
  ShareFewHeaps();
  std::vector<std::unique_ptr<ClusterWork>> clusters;
  for (Services* services : fleet.members()) {
    Result<std::unique_ptr<ClusterWork>> work = ClusterWork::Start(settings, *services);
    RETURN_IF_ERROR(work);
    clusters.push_back(*std::move(work));
  }
  const std::jthread trimmer([&](const std::stop_token& stop) { TrimHeaps(fleet, stop); });
  RequestStats requests;
  options->metrics = [&](const ServerOptions::ClusterFilter& may_see) {
    return ExposeMetrics(clusters, requests, may_see);
  };
  options->on_listening = [&](const std::string& url) {
    for (const std::unique_ptr<ClusterWork>& work : clusters) {
      if (work->notifier != nullptr) work->notifier->Start(url);
    }
  };
  options->on_reply = std::bind_front(&RequestStats::Add, &requests);
  RETURN_IF_ERROR(Serve(fleet, *options, invocation.CatchSignals()));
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
