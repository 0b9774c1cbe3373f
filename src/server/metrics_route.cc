#include "server/routes.h"

namespace runlens {

std::vector<Route> MetricsRoutes(Services& /*services*/, const ServerOptions& options) {
  if (!options.metrics) return {};
  const auto answer = [metrics = options.metrics](const Call& /*call*/) {
    return MakeResponse("text/plain; version=0.0.4; charset=utf-8", metrics());
  };
  return {{.path = "/metrics",
           .answer = answer,
           .rights = RightToPath,
           .help = "Runs, GPUs, Kueue's curated metrics and the server's own, in the Prometheus text format.",
           .content_type = "text/plain"}};
}

}  // namespace runlens
