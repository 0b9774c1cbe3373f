// What a cluster can put into a notification.
#include <string>

#include "base/json/json_writer.h"
#include "fuzz/targets.h"
#include "notify/slack_message.h"

namespace runlens::fuzz {

void SlackMessages(std::string_view input) {
  JsonWriter event;
  event.BeginObject().Field("url", "http://localhost/");
  for (const char* key : {"cluster", "namespace", "name", "submitter", "summary", "error"}) event.Field(key, input);
  const Result<Json> parsed = Json::Parse(event.EndObject().Take());
  Require(parsed.has_value());
  const Result<Json> message = Json::Parse(SlackMessage({*parsed, *parsed}));
  Require(message.has_value());
  const auto check = [](const std::string& text) {
    Require(!text.empty() && text.size() <= 3000 && text.find_first_of("<>") == std::string::npos);
    Require(!text.starts_with("@here") && text.find(" @channel") == std::string::npos);
  };
  check((*message)["text"].string());
  for (const Json& block : (*message)["blocks"].items()) {
    if (&block != &(*message)["blocks"].items().back()) check(block["text"]["text"].string());
  }
}

}  // namespace runlens::fuzz
