#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/result.h"

// Reads the Prometheus text format and OpenMetrics, in one pass and in memory bounded by a line and the type table.
namespace runlens {

enum class ExpositionFormat : std::uint8_t {
  kText,
  kOpenMetrics,
  kEither,  // For a file: OpenMetrics if it ends with "# EOF".
};

enum class MetricType : std::uint8_t { kUntyped, kGauge, kCounter, kHistogram, kSummary };
std::string_view MetricTypeName(MetricType type);

// Which line of a series a sample is.
enum class SeriesPart : std::uint8_t { kValue, kBucket, kQuantile, kSum, kCount };

struct SampleLabel {
  std::string_view name;
  std::string_view value;  // Unescaped, and valid UTF-8.
};

// The views die when the visitor returns.
struct Sample {
  std::string_view family;  // The name less "_bucket", "_sum" or "_count", and for a counter less "_total".
  MetricType type = MetricType::kUntyped;
  SeriesPart part = SeriesPart::kValue;
  std::span<const SampleLabel> labels;  // By name, and without the one that `bound` came from.
  double bound = 0;                     // A bucket's "le", or the "quantile".
  double value = 0;
  std::optional<double> timestamp;  // As written: milliseconds in the text format, seconds in OpenMetrics.
};

using SampleVisitor = std::function<Result<void>(const Sample&)>;

// Returns the format that it was. An error, the visitor's included, names the line; samples before it have been
// visited, so a caller that wants all or nothing must hold them back.
Result<ExpositionFormat> ParseExposition(ByteStream& input, ExpositionFormat format, const SampleVisitor& visit);

// Bounds the memory and time that a runaway endpoint can take.
Result<void> CheckScrapeSize(std::size_t bytes);

bool IsLabelName(std::string_view name);

}  // namespace runlens
