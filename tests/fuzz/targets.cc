#include "fuzz/targets.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "base/result.h"
#include "base/text/strings.h"

namespace runlens::fuzz {

std::span<const Target> Targets() {
  static constexpr Target kTargets[] = {
      {"cursors", Cursors},
      {"dump_parts", DumpParts},
      {"gpu_scrape", GpuScrape},
      {"json_list", JsonList},
      {"list_splitting", ListSplitting},
      {"log_lines", LogLines},
      {"manifests", Manifests},
      {"log_progress", LogProgress},
      {"metrics_text", MetricsText},
      {"prometheus_matrix", PrometheusMatrix},
      {"protobuf_list", ProtobufList},
      {"quantities", Quantities},
      {"saved_bundle", SavedBundle},
      {"saved_gpu_series", SavedGpuSeries},
      {"saved_objects", SavedObjects},
      {"saved_text", SavedText},
      {"secrets", Secrets},
      {"selectors", Selectors},
      {"slack_messages", SlackMessages},
      {"times", Times},
      {"watch_frames", WatchFrames},
      {"yaml_text", YamlText},
  };
  return kTargets;
}

void Require(bool holds, std::source_location where) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: a promise is broken\n", where.file_name(), where.line());
  std::abort();
}

void RequireSame(std::string_view a, std::string_view b, std::source_location where) {
  if (a != b) fmt::print(stderr, "one:   {}\nother: {}\n", a, b);
  Require(a == b, where);
}

// One program serves all targets, and RUNLENS_FUZZ_TARGET picks one.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto kChosen = std::ranges::find(Targets(), Environment("RUNLENS_FUZZ_TARGET"), &Target::name);
  Require(kChosen != Targets().end());
  kChosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}

}  // namespace runlens::fuzz
