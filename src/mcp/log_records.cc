#include "mcp/log_records.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <string>

#include "base/safe_text.h"
#include "base/strings.h"

namespace runlens {
namespace {

void SetMember(Json& record, const std::string& key, Json value) {
  Json::Object members = record.members();
  std::erase_if(members, [&](const auto& member) { return member.first == key; });
  members.emplace_back(key, std::move(value));
  record = Json(std::move(members));
}

// PEM and OpenSSH fill each line but the last with 64 or 70 characters. A hexadecimal digest has only one case.
bool IsLineOfKey(const std::string& word) {
  static const LazyRE2 kUpper = {"[A-Z]"};
  static const LazyRE2 kLower = {"[a-z]"};
  return word.size() >= 64 && RE2::PartialMatch(word, *kUpper) && RE2::PartialMatch(word, *kLower);
}

}  // namespace

void MaskKeyLines(Json::Array& records) {
  static const LazyRE2 kEndsInBase64 = {R"((?s)(|.*\s)([A-Za-z0-9+/]+={0,2})\s*)"};
  std::set<std::string> before_end;  // Containers whose next older line is a key's last.
  for (Json& record : records) {
    const std::string origin = fmt::format("{}/{}", record["pod"].string(), record["container"].string());
    const std::string& message = record["message"].string();
    const bool is_last_line = before_end.erase(origin) > 0;
    if (Contains(message, "-----END") && Contains(message, "PRIVATE KEY")) before_end.insert(origin);
    std::string prefix;
    std::string word;
    if (RE2::FullMatch(message, *kEndsInBase64, &prefix, &word) && (is_last_line || IsLineOfKey(word))) {
      SetMember(record, "message", Json(prefix + "***"));
    }
  }
}

std::size_t CutLongMessages(Json::Array& records, std::size_t max_bytes) {
  std::size_t cut = 0;
  for (Json& record : records) {
    const std::string& message = record["message"].string();
    if (message.size() <= max_bytes) continue;
    SetMember(record, "message", Json(std::string(CutAtCharacter(message, max_bytes))));
    SetMember(record, "message_truncated", Json(true));
    ++cut;
  }
  return cut;
}

}  // namespace runlens
