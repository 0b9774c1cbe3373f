#include "app/server_wiring.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "app/settings.h"
#include "app/wiring.h"
#include "auth/fleet_authority.h"
#include "auth/kubernetes_authority.h"
#include "auth/token_authority.h"
#include "base/text/strings.h"
#include "operations/fleet/cluster_state.h"
#include "operations/services.h"

namespace runlens {
namespace {

Result<std::shared_ptr<Authority>> OpenAuthority(const Arguments& settings, const Services& services) {
  const std::string_view method = settings.Get("auth");
  if (!settings.Has("auth") || method == "none") return nullptr;
  if (Before(method, ":") == "token") {
    Result<std::unique_ptr<Authority>> authority = MakeTokenAuthority(std::string(After(method, ":")));
    if (!authority) return Wrap(authority.error(), "--auth");
    return *std::move(authority);
  }
  if (method != "kubernetes") {
    return Fail(Code::kInvalid, "--auth must be none, kubernetes or token:FILE, not \"{}\"", method);
  }
  // Sharing the source's client saves running a credential plugin twice.
  const auto client = services.cluster.kubernetes() ? services.cluster.kubernetes() : OpenKubernetes(settings);
  if (!client) return Wrap(client.error(), "--auth kubernetes");
  if (*client == nullptr) return Fail(Code::kInvalid, "--auth kubernetes needs a kubeconfig, or to run in a pod");
  return MakeKubernetesAuthority(*client);
}

Result<FleetAuthorities> OpenAuthorities(const Arguments& settings, const Fleet& fleet) {
  const Services& first = fleet.first();
  if (!fleet.has_several() || settings.Get("auth") != "kubernetes") {
    return OpenAuthority(settings, first).map([](std::shared_ptr<Authority> one) {
      return FleetAuthorities{std::move(one)};
    });
  }
  if (first.cluster.kubernetes() == nullptr)
    return Fail(Code::kInvalid, "--auth kubernetes: the first context, \"{}\", cannot be used to check callers",
                first.name);
  std::vector<GuardedCluster> clusters;
  for (const Services* services : fleet.members()) {
    // Nomad has no RBAC that could be asked, so the first cluster grants its namespaces.
    if (services->cluster.nomad() != nullptr) continue;
    clusters.push_back({services->name, services->cluster.kubernetes(),
                        [services] { return StateOf(services->cluster) == ClusterState::kOk; }});
    for (const Fleet::Duplicate& duplicate : fleet.dropped()) {
      if (duplicate.stand_in == services) clusters.back().other_names.push_back(duplicate.services->name);
    }
  }
  return MakeFleetAuthorities(std::move(clusters));
}

Result<void> ReadLimits(const Arguments& settings, ServerOptions& options) {
  constexpr std::int64_t kLargest = 100'000'000;
  const struct {
    std::string_view key;
    std::size_t* limit;
    std::int64_t least;
  } rows[] = {
      {"max-body-bytes", &options.limits.body_bytes, 1},
      {"max-connections", &options.limits.connections, 1},
      {"max-streams", &options.limits.streams, 1},
      {"max-caller-rate", &options.caller_limits.rate, 0},
      {"max-caller-requests", &options.caller_limits.requests, 0},
      {"max-caller-streams", &options.caller_limits.streams, 0},
  };
  for (const auto& [key, limit, least] : rows) {
    if (!settings.Has(key)) continue;
    const std::optional<std::int64_t> value = ParseInteger(Trim(settings.Get(key)));
    if (!value || *value < least || *value > kLargest) {
      return Fail(Code::kInvalid, "--{} must be a whole number from {} to {}, not \"{}\"", key, least, kLargest,
                  settings.Get(key));
    }
    *limit = static_cast<std::size_t>(*value);
  }
  // So that one caller's slow questions leave workers for the others.
  constexpr std::size_t kMostWorkers = 256;
  options.limits.workers = std::clamp(2 * options.caller_limits.requests, options.limits.workers, kMostWorkers);
  return {};
}

}  // namespace

Result<ServerOptions> WireServer(const Arguments& settings, const Fleet& fleet) {
  Result<FleetAuthorities> authorities = OpenAuthorities(settings, fleet);
  RETURN_IF_ERROR(authorities);
  const Result<std::size_t> mcp_max_bytes = McpMaxBytesSetting(settings);
  RETURN_IF_ERROR(mcp_max_bytes);
  ServerOptions options{.listen = std::string(settings.Has("listen") ? settings.Get("listen") : kDefaultListenAddress),
                        .tls_certificate_path = std::string(settings.Get("tls-cert")),
                        .tls_key_path = std::string(settings.Get("tls-key")),
                        .opens_browser = settings.Has("open"),
                        .authority = std::move(authorities->front),
                        .cluster_authorities = std::move(authorities->by_cluster),
                        .mcp_max_bytes = *mcp_max_bytes};
  // Without --auth there is one caller, the server's owner, and nobody to protect from them.
  if (options.authority) {
    options.caller_limits = kDefaultCallerLimits;
    options.access_log = "stderr";
  }
  if (settings.Has("access-log")) options.access_log = settings.Get("access-log");
  if (options.access_log == "off" || options.access_log == "false") options.access_log.clear();
  if (options.access_log == "-") options.access_log = "stdout";
  RETURN_IF_ERROR(ReadLimits(settings, options));
  return options;
}

}  // namespace runlens
