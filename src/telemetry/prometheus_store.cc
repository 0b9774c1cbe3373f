#include <algorithm>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "clients/prometheus/client.h"
#include "telemetry/device_table.h"
#include "telemetry/gpu_queries.h"
#include "telemetry/gpu_stores.h"

namespace runlens {
namespace {

void AddMatrixSeries(const MatrixSeries& series, GpuMeasure measure, Duration step, DeviceTable& table) {
  DeviceLabels labels;
  for (const auto& [name, value] : series.labels) labels.Set(name, value);
  GpuDevice* device = table.Find(labels);
  if (device == nullptr) return;
  GpuSeries& points = (*device)[measure];
  points.reserve(points.size() + series.points.size());
  for (const MatrixSeries::Point& point : series.points) {
    const std::optional<float> value = PlausibleValue(measure, point.value);
    if (value && point.unix_seconds > 0 && point.unix_seconds < UINT32_MAX)
      points.push_back({static_cast<std::uint32_t>(point.unix_seconds), static_cast<std::uint32_t>(step / 1s), *value});
  }
}

// One query for each measure, however many pods there are.
class PrometheusGpuStore : public GpuStore {
 public:
  PrometheusGpuStore(PrometheusClient client, std::vector<std::string> selector)
      : client_(std::move(client)), selector_(std::move(selector)) {}

  bool HeedsSpans() const override { return true; }

  GpuReading Read(const GpuQuestion& question) const override {
    const std::vector<std::string> holders = HolderMatchers(question.pods);
    std::mutex mutex;
    DeviceTable table(question.pods);
    std::string failure;
    std::string warning;
    ForEachInParallel(kGpuMeasures, kGpuMeasures, [&](std::size_t i) {
      if (question.spans[i] == Duration::zero()) return;
      const auto measure = static_cast<GpuMeasure>(i);
      const std::int64_t earlier_points = (question.spans[i] - 1ns) / question.step;
      std::unique_lock lock(mutex, std::defer_lock);
      const auto warnings = client_.Query({.query = GpuQuery(measure, question.step, holders, selector_),
                                           .first = question.now - earlier_points * question.step,
                                           .last = question.now,
                                           .step = question.step,
                                           .stop = question.stop},
                                          [&](const MatrixSeries& series) {
                                            if (!lock) lock.lock();
                                            AddMatrixSeries(series, measure, question.step, table);
                                          });
      if (!lock) lock.lock();
      if (!warnings) failure = warnings.error().message;
      if (warnings && !warnings->empty()) warning = warnings->front();
    });
    GpuReading reading{.devices = std::move(table).Finish()};
    if (!failure.empty())
      reading.errors.push_back(fmt::format("could not read GPU metrics from {}: {}", client_.url(), failure));
    if (!warning.empty())
      reading.errors.push_back(fmt::format("the GPU metrics from {} are partial: {}", client_.url(), warning));
    return reading;
  }

 private:
  PrometheusClient client_;
  std::vector<std::string> selector_;
};

}  // namespace

Result<GpuStorePtr> OpenPrometheusStore(std::string_view url, const GpuStoreOptions& options) {
  StoreAddress address = options.prometheus;
  address.url = url;
  Result<PrometheusClient> client = PrometheusClient::Create(std::move(address), options.prometheus_google);
  RETURN_IF_ERROR(client);
  Result<std::vector<std::string>> selector = ParseSeriesSelector(options.prometheus_selector);
  RETURN_IF_ERROR(selector);
  return std::make_shared<PrometheusGpuStore>(*std::move(client), *std::move(selector));
}

}  // namespace runlens
