#include "app/server_wiring.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "app/settings.h"
#include "app/wiring.h"
#include "auth/kubernetes_authority.h"
#include "auth/token_authority.h"
#include "base/text/strings.h"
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

Result<ServerOptions> WireServer(const Arguments& settings, const Services& services) {
  Result<std::shared_ptr<Authority>> authority = OpenAuthority(settings, services);
  RETURN_IF_ERROR(authority);
  const Result<std::size_t> mcp_max_bytes = McpMaxBytesSetting(settings);
  RETURN_IF_ERROR(mcp_max_bytes);
  ServerOptions options{.listen = std::string(settings.Has("listen") ? settings.Get("listen") : kDefaultListenAddress),
                        .tls_certificate_path = std::string(settings.Get("tls-cert")),
                        .tls_key_path = std::string(settings.Get("tls-key")),
                        .opens_browser = settings.Has("open"),
                        .authority = *std::move(authority),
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
