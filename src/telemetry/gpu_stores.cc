#include "telemetry/gpu_stores.h"

#include "base/text/strings.h"

namespace runlens {
namespace {

class NoGpuStore : public GpuStore {
 public:
  explicit NoGpuStore(std::string_view why) : why_(why) {}
  GpuReading Read(const GpuQuestion& /*question*/) const override { return {.no_source = why_}; }

 private:
  std::string why_;
};

}  // namespace

Result<GpuStorePtr> OpenGpuStore(const GpuStoreOptions& options) {
  const std::string_view setting = Trim(options.store);
  const std::string_view name = Before(setting, ":");
  if (setting == "off") return std::make_shared<NoGpuStore>("--gpu-metrics is off");
  if (name == "prometheus") {
    Result<GpuStorePtr> store = OpenPrometheusStore(After(setting, ":"), options);
    if (!store) return Wrap(store.error(), "--gpu-metrics prometheus");
    return store;
  }
  if (!setting.empty() && name != "exporters")
    return Fail(Code::kInvalid, "--gpu-metrics must be exporters[:NAMESPACE], prometheus:URL or off, not \"{}\"", name);
  if (options.recording) return OpenSavedGpuStore(options);
  if (options.kubernetes == nullptr) return std::make_shared<NoGpuStore>("it is read only for Kubernetes");
  return OpenExporterStore(After(setting, ":"), options);
}

}  // namespace runlens
