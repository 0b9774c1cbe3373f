#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "logs/store.h"

namespace runlens {

class KubernetesClient;
class NomadClient;

// Opens a file of a recording by its path below the recording's folder. kNotFound if there is none.
using RecordedFiles = std::function<Result<std::unique_ptr<ByteStream>>(const std::string& path)>;

struct LogStoreOptions {
  // "kubernetes", "loki:URL" or "cloud-logging[:RESOURCE]". Empty: the recording if there is one, or else the kubelet.
  std::string store;
  std::shared_ptr<const KubernetesClient> kubernetes;  // Can be null.
  RecordedFiles recording;                             // Can be empty.

  std::string loki_tenant;
  std::string loki_user;
  std::string loki_password_file;
  std::string loki_token_file;
  std::string loki_ca_file;
  std::string loki_labels;    // Empty, a scheme, or "namespace=A,pod=B,container=C,node=D".
  std::string loki_selector;  // "cluster=east": labels that all lines must have.

  std::string cloud_logging_endpoint;
  std::string cloud_logging_cluster;  // Empty: the one that a GKE context names, or else any.
};

// Contacts nothing yet. Fails only on a setting that cannot be right.
Result<LogStorePtr> OpenLogStore(const LogStoreOptions& options);

// The rows of its registry. `argument` is what follows the colon.
Result<LogStorePtr> OpenKubeletStore(std::string_view argument, const LogStoreOptions& options);
Result<LogStorePtr> OpenFolderStore(std::string_view argument, const LogStoreOptions& options);
Result<LogStorePtr> OpenLokiStore(std::string_view argument, const LogStoreOptions& options);
Result<LogStorePtr> OpenCloudLoggingStore(std::string_view argument, const LogStoreOptions& options);
// For Nomad's runs, whatever keeps the logs of Kubernetes.
LogStorePtr MakeNomadStore(std::shared_ptr<const NomadClient> client);
// Null without a cluster.
LogStorePtr KubeletIfAny(const LogStoreOptions& options);

// "logs/<namespace>/<pod>/<container>.log", or ".previous.log". Refuses names that would lead out of the folder.
Result<std::string> RecordedLogPath(const Pod& pod, std::string_view container, bool previous);

}  // namespace runlens
