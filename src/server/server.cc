#include "server/server.h"

#include "base/notice.h"
#include "net/http_server.h"
#include "operations/services.h"
#include "server/observed_router.h"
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
                  "such as {}, or add --auth kubernetes",
                  options.listen, kDefaultListenAddress);
    }
    if (options.tls_key_path.empty()) {
      Warn("without --tls-cert and --tls-key, tokens reach this server unencrypted: put a TLS proxy in front of it");
    }
  }
  return HttpServerOptions{
      .address = *address, .certificate_path = options.tls_certificate_path, .key_path = options.tls_key_path};
}

}  // namespace

Result<void> Serve(Services& services, const ServerOptions& options, std::stop_token stop) {
  const Result<HttpServerOptions> http = CheckOptions(options);
  RETURN_IF_ERROR(http);
  const Router router(AllRoutes(services, options), options.authority);
  const ObservedRouter handler(router, options.on_reply);
  const Result<std::unique_ptr<HttpServer>> server = HttpServer::Listen(*http, handler);
  RETURN_IF_ERROR(server);
  services.cluster.StartWatching({}, AllKinds());
  Notice("listening on " + (*server)->Url());
  (*server)->Run(stop);
  return {};
}

}  // namespace runlens
