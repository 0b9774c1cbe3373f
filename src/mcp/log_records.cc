#include "mcp/log_records.h"

#include <map>
#include <ranges>
#include <string>
#include <vector>

#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"

namespace runlens {
namespace {

void SetMember(Json& record, const std::string& key, Json value) {
  Json::Object members = record.members();
  std::erase_if(members, [&](const auto& member) { return member.first == key; });
  members.emplace_back(key, std::move(value));
  record = Json(std::move(members));
}

}  // namespace

Json::Array WithSecretsMasked(Json::Array records) {
  std::map<std::string, std::vector<Json*>> by_container;
  for (Json& record : records | std::views::reverse) {
    // A piece from the middle of a line can lack the words by which a secret is known.
    if (record["match"].is_string()) SetMember(record, "match", Json(std::string("(in the part that was cut off)")));
    by_container[fmt::format("{}/{}/{}", record["namespace"].string(), record["pod"].string(),
                             record["container"].string())]
        .push_back(&record);
  }
  for (const auto& [container, own] : by_container) {
    std::vector<std::string> lines;
    for (const Json* record : own) lines.push_back((*record)["message"].string());
    MaskSecretsInLines(lines);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (lines[i] != (*own[i])["message"].string()) SetMember(*own[i], "message", Json(std::move(lines[i])));
    }
  }
  return records;
}

std::size_t CutLongMessages(Json::Array& records, std::size_t max_bytes) {
  std::size_t cut = 0;
  for (Json& record : records) {
    const std::string& message = record["message"].string();
    if (message.size() <= max_bytes) continue;
    SetMember(record, "message", Json(CutInMiddle(message, max_bytes)));
    SetMember(record, "message_truncated", Json(true));
    ++cut;
  }
  return cut;
}

}  // namespace runlens
