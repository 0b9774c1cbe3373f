#include "server/server.h"

#include "base/notice.h"
#include "operations/fleet/fleet.h"
#include "operations/services.h"
#include "server/access_log.h"
#include "server/dashboard.h"
#include "server/router.h"
#include "server/routes.h"

namespace runlens {
namespace {

Result<HttpServerOptions> CheckOptions(const ServerOptions& options) {
  const Result<ListenAddress> address = ParseListenAddress(options.listen);
  if (!address) return Wrap(address.error(), "--listen");
  if (options.tls_certificate_path.empty() != options.tls_key_path.empty()) {
    return Fail(Code::kInvalid, "--tls-cert and --tls-key go together");
  }
  if (!IsLoopbackHost(address->ip)) {
    if (!options.authority) {
      return Fail(Code::kInvalid,
                  "--listen {} would show the cluster to anyone who can reach this machine: listen on loopback, "
                  "such as {}, or add --auth kubernetes or --auth token:FILE",
                  options.listen, kDefaultListenAddress);
    }
    if (options.tls_key_path.empty()) {
      Warn("without --tls-cert and --tls-key, tokens reach this server unencrypted: put a TLS proxy in front of it");
    }
  }
  return HttpServerOptions{.address = *address,
                           .certificate_path = options.tls_certificate_path,
                           .key_path = options.tls_key_path,
                           .limits = options.limits,
                           .finds_peer_users = !options.authority};
}

}  // namespace

const std::shared_ptr<Authority>& ServerOptions::AuthorityOf(const Services& services) const {
  const auto own = cluster_authorities.find(services.name);
  return own == cluster_authorities.end() ? authority : own->second;
}

Result<void> Serve(Fleet& fleet, const ServerOptions& options, std::stop_token stop) {
  const Result<HttpServerOptions> http = CheckOptions(options);
  RETURN_IF_ERROR(http);
  const Result<std::unique_ptr<AccessLog>> log =
      options.access_log.empty() ? nullptr : AccessLog::Open(options.access_log);
  RETURN_IF_ERROR(log);
  const auto observe = [&](const ReplyRecord& record) {
    if (options.on_reply) options.on_reply(record.route, record.response.status, record.took);
    if (*log) (*log)->Add(record);
  };
  for (Services* services : fleet.members()) services->gate.Guard(options.AuthorityOf(*services));
  const Router router(AllRoutes(fleet, options), options.authority, options.caller_limits, observe);
  const Result<std::unique_ptr<HttpServer>> server = HttpServer::Listen(*http, router);
  RETURN_IF_ERROR(server);
  fleet.StartWatching({}, AllKinds());
  Notice("listening on " + (*server)->Url());
  if (options.on_listening) options.on_listening((*server)->Url());
  if (options.opens_browser) OpenInBrowser((*server)->Url(), stop);
  (*server)->Run(stop);
  return {};
}

}  // namespace runlens
