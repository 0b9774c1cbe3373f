#include <mutex>
#include <set>
#include <utility>

#include "base/io/saved_text.h"
#include "telemetry/device_table.h"
#include "telemetry/gpu_stores.h"
#include "telemetry/saved_series.h"

namespace runlens {
namespace {

class SavedGpuStore : public GpuStore {
 public:
  explicit SavedGpuStore(GpuStoreOptions options) : options_(std::move(options)) {}

  GpuReading Read(const GpuQuestion& question) const override {
    std::call_once(loaded_, [&] { saved_ = Load(); });
    std::set<std::pair<std::string_view, std::string_view>> wanted;
    for (const PodPtr& pod : question.pods) wanted.emplace(pod->ns, pod->name);
    DeviceTable table(question.pods);
    for (const GpuDevice& device : saved_.devices) {
      if (wanted.contains({device.ns, device.pod})) table.Add(device);
    }
    return {std::move(table).Finish(), saved_.errors, saved_.no_source};
  }

 private:
  GpuReading Load() const {
    auto file = options_.recording(std::string(kGpuSeriesFile));
    if (!file && file.error().code == Code::kNotFound)
      return {.no_source = "the recording has no GPU series; name a Prometheus with --gpu-metrics prometheus:URL"};
    Result<GpuReading> saved =
        std::move(file).and_then(DecodeSavedText).and_then([](const std::unique_ptr<ByteStream>& text) {
          return ParseGpuSeries(*text);
        });
    if (saved) return *std::move(saved);
    return {.errors = {fmt::format("could not read {}: {}", kGpuSeriesFile, saved.error().message)}};
  }

  GpuStoreOptions options_;
  mutable std::once_flag loaded_;
  mutable GpuReading saved_;
};

}  // namespace

GpuStorePtr OpenSavedGpuStore(const GpuStoreOptions& options) { return std::make_shared<SavedGpuStore>(options); }

}  // namespace runlens
