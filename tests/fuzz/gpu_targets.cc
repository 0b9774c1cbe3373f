#include <cmath>
#include <string>

#include "clients/prometheus/matrix.h"
#include "fuzz/targets.h"
#include "telemetry/gpu_window.h"
#include "telemetry/saved_series.h"

namespace runlens::fuzz {
namespace {

std::string OutlineGpuScrape(std::string_view input, std::size_t piece_bytes) {
  const auto devices = ParseGpuScrape(*StreamOf(std::string(input), piece_bytes), FromUnixSeconds(1'700'000'000));
  if (!devices) return devices.error().message;
  for (const GpuDevice& device : *devices) {
    Require(!device.pod.empty());
    for (const GpuPoint& point : device[GpuMeasure::kUtilization]) Require(point.value >= 0 && point.value <= 1);
  }
  return FormatGpuSeries({.devices = *devices});
}

}  // namespace

void GpuScrape(std::string_view input) {
  RequireSame(OutlineGpuScrape(input, kOnePiece), OutlineGpuScrape(input, SmallPieces(input)));
}

void PrometheusMatrix(std::string_view input) {
  const auto warnings = ParseMatrix(std::string(input), [](const MatrixSeries& series) {
    for (const MatrixSeries::Point& point : series.points) Require(std::isfinite(point.value));
  });
  Require(warnings || warnings.error().message.find('\x1b') == std::string::npos);
}

void SavedGpuSeries(std::string_view input) {
  const Result<GpuReading> reading = ParseGpuSeries(*StreamOf(std::string(input), SmallPieces(input)));
  if (!reading) return;
  const std::string saved = FormatGpuSeries(*reading);
  const Result<GpuReading> again = ParseGpuSeries(*StreamOf(saved));
  Require(again.has_value());
  RequireSame(saved, FormatGpuSeries(*again));
}

}  // namespace runlens::fuzz
