#include "server/guard.h"
#include "server/routes.h"

namespace runlens {

std::vector<Route> MetricsRoutes(Fleet& fleet, const ServerOptions& options) {
  if (!options.metrics) return {};
  const auto answer = [&fleet, options](const Call& call) {
    // The router has asked the first cluster for this right. Each other one decides about its own figures.
    const auto may_see = [&](const Services& services) {
      const std::shared_ptr<Authority>& authority = options.AuthorityOf(services);
      return &services == &fleet.first() || authority == options.authority ||
             CheckRights(*authority, call.caller, RightToPath(call), call.http.stop).has_value();
    };
    return MakeResponse("text/plain; version=0.0.4; charset=utf-8", options.metrics(may_see));
  };
  return {{.path = "/metrics",
           .answer = answer,
           .rights = RightToPath,
           .help = "Runs, GPUs, Kueue's curated metrics and the server's own, in the Prometheus text format.",
           .content_type = "text/plain"}};
}

}  // namespace runlens
