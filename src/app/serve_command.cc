#include <functional>
#include <memory>
#include <utility>

#include "app/commands.h"
#include "app/metrics_wiring.h"
#include "app/settings.h"
#include "app/wiring.h"
#include "auth/kubernetes_authority.h"
#include "background/failure_diagnoser.h"
#include "background/server_metrics.h"
#include "operations/services.h"
#include "server/server.h"

namespace runlens {
namespace {

Result<std::shared_ptr<Authority>> OpenAuthority(const Arguments& settings, const Services& services) {
  const std::string_view method = settings.Get("auth");
  if (!settings.Has("auth") || method == "none") return nullptr;
  if (method != "kubernetes") return Fail(Code::kInvalid, "--auth must be none or kubernetes, not \"{}\"", method);
  // Sharing the source's client saves running a credential plugin twice.
  const auto client = services.kubernetes ? services.kubernetes : OpenKubernetes(settings);
  if (!client) return Wrap(client.error(), "--auth kubernetes");
  if (*client == nullptr) return Fail(Code::kInvalid, "--auth kubernetes needs a kubeconfig, or to run in a pod");
  return MakeKubernetesAuthority(*client);
}

Result<ExitCode> RunServer(Invocation& invocation) {
  const Arguments& settings = invocation.settings();
  const Result<Services*> services = invocation.services();
  RETURN_IF_ERROR(services);
  Result<std::shared_ptr<Authority>> authority = OpenAuthority(settings, **services);
  RETURN_IF_ERROR(authority);
  Result<Publishing> publishing = WirePublishing(settings, settings.GetAll("kueue-metrics"));
  RETURN_IF_ERROR(publishing);
  const std::vector<std::string_view> event_namespaces = settings.GetAll("workload-events-namespace");
  const WorkloadReports reports{.events = !settings.Has("no-workload-events"),
                                .goodput = !settings.Has("no-goodput"),
                                .event_namespaces = {event_namespaces.begin(), event_namespaces.end()}};
  ServerMetrics metrics(**services, *std::move(publishing), reports, RUNLENS_VERSION);
  const Result<std::size_t> mcp_max_bytes = McpMaxBytesSetting(settings);
  RETURN_IF_ERROR(mcp_max_bytes);
  const ServerOptions options{
      .listen = std::string(settings.Has("listen") ? settings.Get("listen") : kDefaultListenAddress),
      .tls_certificate_path = std::string(settings.Get("tls-cert")),
      .tls_key_path = std::string(settings.Get("tls-key")),
      .authority = *std::move(authority),
      .mcp_max_bytes = *mcp_max_bytes,
      .metrics = [&] { return metrics.Expose(); },
      .on_reply = std::bind_front(&RequestStats::Add, &metrics.requests())};
  const FailureDiagnoser diagnoser(**services, {std::bind_front(&ServerMetrics::Count, &metrics)});
  RETURN_IF_ERROR(Serve(**services, options, invocation.CatchSignals()));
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
