#include "app/gpu_wiring.h"

#include <utility>

#include "telemetry/gpu_stores.h"

namespace runlens {

Result<GpuStorePtr> WireGpuStore(const Arguments& settings, std::shared_ptr<const KubernetesClient> kubernetes,
                                 RecordedFiles recording) {
  const auto get = [&](std::string_view key) { return std::string(settings.Get(key)); };
  return OpenGpuStore({.store = get("gpu-metrics"),
                       .kubernetes = std::move(kubernetes),
                       .recording = std::move(recording),
                       .prometheus = {.tenant = get("prometheus-tenant"),
                                      .user = get("prometheus-user"),
                                      .password_file = get("prometheus-password-file"),
                                      .token_file = get("prometheus-token-file"),
                                      .ca_file = get("prometheus-ca-file")},
                       .prometheus_selector = get("prometheus-selector"),
                       .prometheus_google = settings.Has("prometheus-google")});
}

}  // namespace runlens
