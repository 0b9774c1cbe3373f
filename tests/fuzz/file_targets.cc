// Files as people save them.
#include <algorithm>

#include "base/io/kubectl_text.h"
#include "base/io/saved_text.h"
#include "base/json/yaml.h"
#include "base/text/strings.h"
#include "base/text/utf8.h"
#include "fuzz/targets.h"
#include "metrics/saved_scrape.h"
#include "sources/files/recorder.h"

namespace runlens::fuzz {
namespace {

Result<std::string> DecodeText(std::string_view saved, std::size_t piece_bytes) {
  const auto text = DecodeSavedText(StreamOf(std::string(saved), piece_bytes));
  RETURN_IF_ERROR(text);
  return ReadAll(**text, std::size_t{1} << 20U);
}

std::string AsUtf16(std::string_view text) {
  std::string units = "\xff\xfe";
  const auto add = [&](std::int32_t unit) { units += {static_cast<char>(unit % 256), static_cast<char>(unit / 256)}; };
  for (; !text.empty(); text.remove_prefix(FirstCharacter(text).length)) {
    const std::int32_t code = FirstCharacter(text).code;
    if (code >= 0x10000) add(0xd800 + ((code - 0x10000) / 1024));
    add(code >= 0x10000 ? 0xdc00 + (code % 1024) : code);
  }
  return units;
}

// The objects as a snapshot would save them, a line each.
Result<std::string> TrimmedObjects(std::string_view text, std::size_t piece_bytes) {
  Recorder recorder(Recorder::Keep::kObjectsAndJson);
  RETURN_IF_ERROR(recorder.AddFile("input", StreamOf(std::string(text), piece_bytes)));
  const Result<Recording> recording = std::move(recorder).Finish();
  RETURN_IF_ERROR(recording);
  std::string lines;
  for (const RecordedObject& recorded : recording->objects) {
    if (!recorded.json.empty()) lines += recorded.json + "\n";
  }
  return lines;
}

std::string OutlineScrape(std::string_view input, std::size_t piece_bytes) {
  const Result<Scrape> scrape = ReadSavedScrape(StreamOf(std::string(input), piece_bytes), Curation(), Time(1s));
  if (!scrape) return scrape.error().message;
  std::string outline;
  for (const MetricFamily& family : scrape->families) {
    for (const Series& series : family.series) {
      outline += family.name;
      series.labels.ForEach([&](std::string_view name, std::string_view value) {
        Require(IsLabelName(name) && ValidUtf8(value) == value);
        outline.append(name).append(value);
      });
      for (const Point& point : series.points) AppendDecimal(outline, point.value);
    }
  }
  return outline;
}

}  // namespace

void SavedText(std::string_view input) {
  RequireSame(DecodeText(input, kOnePiece).value_or("an error"),
              DecodeText(input, SmallPieces(input)).value_or("an error"));
  const std::string text = input.starts_with('\0') ? "" : ValidUtf8(input);  // With a zero, the mark is UTF-32's.
  RequireSame(DecodeText(AsUtf16(text), SmallPieces(input)).value(),
              DecodeText("\xef\xbb\xbf" + text, kOnePiece).value());
  const Result<std::string> data = WithoutChatter(input);
  if (data) Require(std::ranges::count(*data, '\n') == std::ranges::count(input, '\n'));
}

void SavedObjects(std::string_view input) {
  const Result<std::string> objects = TrimmedObjects(input, SmallPieces(input));
  if (!objects || objects->empty()) return;
  // A snapshot of them reads back, with no object lost.
  const Result<std::string> again = TrimmedObjects(*objects, kOnePiece);
  RequireSame(*objects, again ? *again : again.error().message);
}

void YamlText(std::string_view input) {
  for (const Json& document : ParseYaml(input).value_or(std::vector<Json>())) {
    const Result<std::vector<Json>> again = ParseYaml(ToYaml(document));
    RequireSame(document.Dump(), again ? again->at(0).Dump() : again.error().message);
  }
}

void MetricsText(std::string_view input) {
  RequireSame(OutlineScrape(input, kOnePiece), OutlineScrape(input, SmallPieces(input)));
}

}  // namespace runlens::fuzz
