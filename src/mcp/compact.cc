#include "mcp/compact.h"

#include <algorithm>

#include "base/secrets/secrets.h"
#include "base/time.h"

namespace runlens {
namespace {

// Not every string: a name such as "sk-learn-..." would pass for a key.
constexpr std::string_view kQuotingKeys[] = {"detail", "message", "problem", "text"};
constexpr std::string_view kTimeKeys[] = {"at", "earliest", "from", "latest", "likely", "since", "to", "until"};

bool NamesTime(std::string_view key) {
  return key.ends_with("_at") || key.ends_with("_since") || std::ranges::count(kTimeKeys, key) > 0;
}

bool SaysNothing(std::string_view key, const Json& value) {
  if (key == "key") return false;  // Null names the row of no queue.
  if (value.is_bool()) return !value.boolean() && (key == "message_truncated" || key == "shared_runtime");
  if (value.is_string())
    return (key == "role" && value.string() == "unknown") || (key == "severity" && value.string() == "UNKNOWN");
  return !value.is_number() && value.items().empty() && value.members().empty();
}

// Most points of a series are zeros, which would crowd out the few that count.
Json WithoutZeros(const Json& series) {
  Json::Array points;
  for (const Json& point : series.items()) {
    Json::Object members = point.members();
    std::erase_if(members, [](const auto& member) { return member.first != "at" && member.second.number() == 0; });
    if (members.size() > 1) points.emplace_back(std::move(members));
  }
  return Json(std::move(points));
}

}  // namespace

Json Compact(const Json& value, const std::string& path, std::span<const std::string_view> dropped) {
  if (value.is_array()) {
    Json::Array items;
    for (const Json& item : value.items()) items.push_back(Compact(item, path, dropped));
    return Json(std::move(items));
  }
  if (value.is_object()) {
    Json::Object members;
    for (const auto& [key, member] : value.members()) {
      const std::string inner = fmt::format("{}.{}", path, key);
      if (SaysNothing(key, member) || std::ranges::count(dropped, inner) > 0) continue;
      members.emplace_back(
          key, key == "series" ? Compact(WithoutZeros(member), inner, dropped) : Compact(member, inner, dropped));
    }
    return Json(std::move(members));
  }
  const std::string_view key = std::string_view(path).substr(path.rfind('.') + 1);
  if (value.is_number() && NamesTime(key)) return Json(FormatRfc3339(FromUnixSeconds(value.integer())));
  if (value.is_string() && std::ranges::count(kQuotingKeys, key) > 0) return Json(MaskSecrets(value.string()));
  return value;
}

}  // namespace runlens
