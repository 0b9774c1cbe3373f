// Files as people save them.
#include <algorithm>

#include "base/io/kubectl_text.h"
#include "base/io/saved_text.h"
#include "base/json/yaml.h"
#include "base/text/strings.h"
#include "base/text/utf8.h"
#include "fuzz/targets.h"
#include "metrics/saved_scrape.h"
#include "model/pod.h"
#include "sources/files/dump_text.h"
#include "sources/files/inputs.h"
#include "sources/files/recorder.h"
#include "sources/manifests/manifest_reader.h"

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

// The names of the objects, and the log of each pod.
std::string OutlineSavedFile(std::string_view saved, std::size_t piece_bytes) {
  Recorder recorder(Recorder::Keep::kObjects);
  if (!RecordSavedFile(recorder, "input", StreamOf(std::string(saved), piece_bytes))) return "an error";
  const Result<Recording> recording = std::move(recorder).Finish();
  if (!recording) return "an error";
  std::string outline;
  for (const RecordedObject& recorded : recording->objects) {
    Require(!recorded.is_deleted);
    outline += fmt::format("{} {}/{}\n", recorded.resource, recorded.object->ns, recorded.object->name);
    const Pod* pod = As<Pod>(recorded.object.get());
    if (pod == nullptr) continue;
    const auto log = recording->attachments(fmt::format("logs/{}/{}/main.log", pod->ns, pod->name));
    if (log) outline += ReadAll(**log, std::size_t{1} << 20U).value_or("an unreadable log");
  }
  return outline;
}

// Each part's text under its name. The parts lie in the input in that order.
std::string OutlineDump(std::string_view input, std::size_t piece_bytes) {
  DumpText dump(StreamOf(std::string(input), piece_bytes));
  dump.Expect({"team/a/main", "team/b/main"});
  std::string outline;
  for (DumpText::Part part = DumpText::Part::kObjects; part != DumpText::Part::kEnd; part = dump.NextPart().value()) {
    const std::string text = ReadAll(dump, input.size()).value();
    const std::size_t at = input.find(text);
    Require(at != std::string_view::npos);
    input.remove_prefix(at + text.size());
    outline += fmt::format("[{}]{}", part == DumpText::Part::kLog ? dump.log_name() : "", text);
  }
  return outline;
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

void SavedBundle(std::string_view input) {
  const std::string whole = OutlineSavedFile(input, kOnePiece);
  const std::string in_pieces = OutlineSavedFile(input, SmallPieces(input));
  // Damage after the end of an archive is seen only if it arrives in the same piece.
  if (whole != "an error" && in_pieces != "an error") RequireSame(whole, in_pieces);
}

void DumpParts(std::string_view input) {
  const std::string outline = OutlineDump(input, kOnePiece);
  RequireSame(outline, OutlineDump(input, SmallPieces(input)));
  if (!Contains(input, "==== START")) RequireSame(outline, "[]" + std::string(input));
}

void Manifests(std::string_view input) {
  ManifestReader reader("team");
  if (!reader.Add("input", input)) return;
  // What the CLI passes on reads back as the same.
  ManifestReader again;
  const Result<void> added = again.Add("trimmed", reader.trimmed());
  RequireSame(reader.trimmed(), added ? again.trimmed() : added.error().message);
  for (const RunManifest& run : std::move(reader).Finish().value_or(ManifestSet()).runs) {
    Require(!run.name.empty() && !run.ns.empty() && run.workloads >= 0);
    Require(!run.has_known_pods || run.trainer || !run.pod_sets.empty());
    for (const PodTemplate& pods : run.pod_sets) Require(pods.set.count >= 0 && !pods.containers.empty());
  }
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
