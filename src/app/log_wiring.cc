#include "app/log_wiring.h"

#include <utility>

namespace runlens {

Result<LogStorePtr> WireLogStore(const Arguments& settings, std::shared_ptr<const KubernetesClient> kubernetes,
                                 RecordedFiles recording) {
  const auto get = [&](std::string_view key) { return std::string(settings.Get(key)); };
  LogStoreOptions options{.store = get("log-store"),
                          .kubernetes = std::move(kubernetes),
                          .recording = std::move(recording),
                          .loki_tenant = get("loki-tenant"),
                          .loki_user = get("loki-user"),
                          .loki_password_file = get("loki-password-file"),
                          .loki_token_file = get("loki-token-file"),
                          .loki_ca_file = get("loki-ca-file"),
                          .loki_labels = get("loki-labels"),
                          .loki_selector = get("loki-selector"),
                          .cloud_logging_endpoint = get("cloud-logging-endpoint"),
                          .cloud_logging_cluster = get("cloud-logging-cluster")};
  return OpenLogStore(options);
}

}  // namespace runlens
