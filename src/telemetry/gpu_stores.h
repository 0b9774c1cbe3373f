#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "net/store_client.h"
#include "telemetry/gpu_store.h"

namespace runlens {

class KubernetesClient;

struct GpuStoreOptions {
  std::string store;  // "exporters[:NAMESPACE]", "prometheus:URL" or "off". Empty: the first.
  std::shared_ptr<const KubernetesClient> kubernetes;  // Can be null.
  // Opens a file of the recording, which then stands in for the exporters. Can be empty.
  std::function<Result<std::unique_ptr<ByteStream>>(const std::string& path)> recording;

  StoreAddress prometheus;          // Less its URL.
  std::string prometheus_selector;  // "cluster=east": labels that all series must have.
  bool prometheus_google = false;
};

// Never null. Contacts nothing yet, and fails only on a setting that cannot be right.
Result<GpuStorePtr> OpenGpuStore(const GpuStoreOptions& options);

// Each is in a file of its own.
GpuStorePtr OpenExporterStore(std::string_view ns, const GpuStoreOptions& options);
Result<GpuStorePtr> OpenPrometheusStore(std::string_view url, const GpuStoreOptions& options);
GpuStorePtr OpenSavedGpuStore(const GpuStoreOptions& options);

}  // namespace runlens
