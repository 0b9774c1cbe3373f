#pragma once

#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "model/gpu_series.h"

// The file of a snapshot that has its GPU series. A snapshot need not have one.
namespace runlens {

inline constexpr std::string_view kGpuSeriesFile = "gpu-series.json";

std::string FormatGpuSeries(const GpuReading& reading);
Result<GpuReading> ParseGpuSeries(ByteStream& file);

}  // namespace runlens
