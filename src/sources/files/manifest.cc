#include "sources/files/manifest.h"

#include <algorithm>

#include "base/io/files.h"
#include "base/json/json.h"
#include "base/json/json_writer.h"
#include "base/text/strings.h"
#include "sources/decode/resource_types.h"

namespace runlens {
namespace {

using State = Coverage::State;

constexpr std::int64_t kVersion = 1;

// The first row that fits is written. A snapshot never changes, so what was stale counts as unread.
constexpr struct {
  std::string_view name;
  State state;
  Code cause;
} kStates[] = {
    {"complete", State::kComplete, Code::kInternal},
    {"not_installed", State::kNotInstalled, Code::kInternal},
    {"forbidden", State::kUnread, Code::kForbidden},
    {"unread", State::kUnread, Code::kUnavailable},
};

std::string_view StateName(const Coverage& coverage) {
  for (const auto& row : kStates) {
    if (row.state == coverage.state && (row.state != State::kUnread || row.cause == coverage.error.code))
      return row.name;
  }
  return "unread";
}

std::string FormatCoverage(const Coverage& coverage) {
  JsonWriter out;
  out.BeginObject().Field("resource", coverage.collection.resource);
  if (!coverage.collection.ns.empty()) out.Field("namespace", coverage.collection.ns);
  out.Field("state", StateName(coverage));
  if (coverage.may_be_partial) out.Field("may_be_partial", true);
  if (!coverage.error.message.empty()) out.Field("error", coverage.error.message);
  if (!coverage.skipped.empty()) out.ArrayField("skipped", coverage.skipped);
  return out.EndObject().Take();
}

Coverage ParseCoverage(const Json& entry, const ResourceType& type, Time recorded_at) {
  Coverage coverage{.collection = {.kind = type.kind, .resource = type.Name(), .ns = entry["namespace"].string()},
                    .state = State::kUnread,
                    .since = recorded_at,
                    .error = {.message = entry["error"].string()},
                    .may_be_partial = entry["may_be_partial"].boolean()};
  for (const auto& row : kStates) {
    if (row.name != entry["state"].string()) continue;
    coverage.state = row.state;
    coverage.error.code = row.cause;
  }
  for (const Json& line : entry["skipped"].items()) coverage.skipped.push_back(line.string());
  return coverage;
}

}  // namespace

std::string FormatManifest(const Manifest& manifest) {
  std::vector<std::string> lines;
  lines.reserve(manifest.coverage.size());
  for (const Coverage& coverage : manifest.coverage) lines.push_back(FormatCoverage(coverage));
  return fmt::format("{{\"format\":\"{}\",\"version\":{},\"recorded_at\":\"{}\",\"coverage\":[\n{}\n]}}\n",
                     kManifestFormat, kVersion, FormatRfc3339(manifest.recorded_at, 6), Join(lines, ",\n"));
}

Result<Manifest> ParseManifest(std::string_view text) {
  const Result<Json> json = Json::Parse(text);
  RETURN_IF_ERROR(json);
  const std::int64_t version = (*json)["version"].integer();
  if ((*json)["format"].string() != kManifestFormat || version < 1) return NotAManifest();
  if (version > kVersion) {
    return Fail(Code::kInvalid, "the snapshot has format version {}, and this runlens reads up to {}: upgrade runlens",
                version, kVersion);
  }
  const std::optional<Time> recorded_at = ParseRfc3339((*json)["recorded_at"].string());
  if (!recorded_at) return Fail(Code::kInvalid, "\"recorded_at\" is not a time");
  Manifest manifest{.recorded_at = *recorded_at};
  for (const Json& entry : (*json)["coverage"].items()) {
    const auto type = std::ranges::find(ResourceTypes(), entry["resource"].string(), &ResourceType::Name);
    if (type != ResourceTypes().end()) manifest.coverage.push_back(ParseCoverage(entry, *type, *recorded_at));
  }
  return manifest;
}

Result<Manifest> ReadManifest(const std::string& path) {
  Result<Manifest> manifest = ReadTextFile(path).and_then(ParseManifest);
  if (!manifest) return Fail(Code::kInvalid, "read {}: {}", path, manifest.error().message);
  return manifest;
}

}  // namespace runlens
