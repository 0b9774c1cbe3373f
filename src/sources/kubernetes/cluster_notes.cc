#include "sources/kubernetes/cluster_notes.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <system_error>

#include "base/io/files.h"

namespace runlens {
namespace {

constexpr std::string_view kOutcomeNames[] = {"unknown", "short", "long", "forbidden"};
constexpr Duration kLifeOfNote = std::chrono::weeks(1);
constexpr std::size_t kMostNotesBytes = std::size_t{1} << 20U;

// The server confirms remembered discovery by its ETag alone. So a damaged copy must not pass, and neither must one
// from a release that kept other groups.
std::string SealOf(std::string notes) {
  for (const ResourceType& type : ResourceTypes()) notes += type.group;
  return fmt::format("{:016x}", std::hash<std::string>()(notes));
}

std::int64_t ToWholeHour(Time time) { return ToUnixSeconds(std::chrono::floor<std::chrono::hours>(time)); }

}  // namespace

std::string FormatNotes(const ClusterNotes& notes) {
  JsonWriter json;
  notes.served.Write(json.BeginObject().Key("discovery"));
  json.Key("lists").BeginArray();
  for (const auto& [name, note] : notes.lists) {
    json.BeginObject().Field("resource", name.first).Field("namespace", name.second);
    json.Field("outcome", kOutcomeNames[static_cast<std::size_t>(note.outcome)]);
    json.Field("read_at", ToWholeHour(note.read_at)).Field("followed_at", ToWholeHour(note.followed_at)).EndObject();
  }
  const std::string body = json.EndArray().EndObject().Take();
  return JsonWriter().BeginObject().Field("seal", SealOf(body)).Key("notes").Raw(body).EndObject().Take();
}

ClusterNotes ParseNotes(std::string_view text, Time now) {
  const Result<Json> file = Json::Parse(text);
  if (!file) return {};
  const Json& body = (*file)["notes"];
  if ((*file)["seal"].string() != SealOf(body.Dump())) return {};
  ClusterNotes notes{.served = ServedVersions::Read(body["discovery"])};
  for (const Json& list : body["lists"].items()) {
    const auto* outcome = std::ranges::find(kOutcomeNames, list["outcome"].string());
    const Time read_at = FromUnixSeconds(list["read_at"].integer());
    if (outcome == std::end(kOutcomeNames) || std::chrono::abs(now - read_at) > kLifeOfNote) continue;
    notes.lists[{list["resource"].string(), list["namespace"].string()}] = {
        static_cast<ListNote::Outcome>(outcome - std::begin(kOutcomeNames)), read_at,
        FromUnixSeconds(list["followed_at"].integer())};
  }
  return notes;
}

std::string ReadNotesFile(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) ? ReadFile(path, kMostNotesBytes).value_or("") : "";
}

void WriteNotesFile(const std::string& path, std::string_view text) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  std::error_code ignored;
  std::filesystem::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  static_cast<void>(WriteFile(path, text));
}

}  // namespace runlens
