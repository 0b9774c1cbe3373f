#include "server/routes.h"

namespace runlens {

std::vector<Route> HealthRoutes(Fleet& fleet, const ServerOptions& /*options*/) {
  static constexpr std::string_view kType = "text/plain";
  const auto alive = [](const Call& /*call*/) { return MakeResponse(kType, "ok\n"); };
  const auto ready = [&fleet, alive](const Call& call) -> Result<ServerResponse> {
    if (!fleet.IsSynced()) return Fail(Code::kUnavailable, "the cluster has not been read yet");
    return alive(call);
  };
  return {
      {.path = "/healthz",
       .answer = alive,
       .is_public = true,
       .is_probe = true,
       .help = "Whether the server runs.",
       .content_type = kType},
      {.path = "/readyz",
       .answer = ready,
       .is_public = true,
       .is_probe = true,
       .help = "Whether the cluster has been read, or one of several. 503 until then.",
       .content_type = kType},
  };
}

}  // namespace runlens
