#pragma once

#include <cstddef>
#include <source_location>
#include <span>
#include <string>
#include <string_view>

namespace runlens::fuzz {

// Takes any bytes, and aborts if a parser breaks one of its promises.
struct Target {
  std::string_view name;  // Also that of its folder under corpus/.
  void (*run)(std::string_view input);
};

std::span<const Target> Targets();

void Require(bool holds, std::source_location where = std::source_location::current());
void RequireSame(std::string_view a, std::string_view b, std::source_location where = std::source_location::current());

// A parser must give the same for `input` in one piece as in pieces of this size.
inline std::size_t SmallPieces(std::string_view input) { return 1 + (input.size() % 67); }
inline constexpr std::size_t kOnePiece = std::string::npos;

// wire_targets.cc
void ProtobufList(std::string_view input);
void JsonList(std::string_view input);
void ListSplitting(std::string_view input);
void WatchFrames(std::string_view input);
// file_targets.cc
void SavedText(std::string_view input);
void SavedObjects(std::string_view input);
void SavedBundle(std::string_view input);
void DumpParts(std::string_view input);
void Manifests(std::string_view input);
void YamlText(std::string_view input);
void MetricsText(std::string_view input);
// value_targets.cc
void Quantities(std::string_view input);
void Times(std::string_view input);
void Selectors(std::string_view input);
void SlackMessages(std::string_view input);
void Secrets(std::string_view input);
// gpu_targets.cc
void GpuScrape(std::string_view input);
void PrometheusMatrix(std::string_view input);
void SavedGpuSeries(std::string_view input);
// log_targets.cc
void Cursors(std::string_view input);
void LogLines(std::string_view input);
void LogProgress(std::string_view input);

}  // namespace runlens::fuzz
