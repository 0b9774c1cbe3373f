#include "notify/slack_message.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "base/json/json_writer.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {
namespace {

constexpr std::size_t kMostTextBytes = 3000;  // Slack refuses a text object of more characters.
constexpr std::size_t kMostNamesListed = 20;
constexpr std::string_view kZeroWidthSpace = "\xE2\x80\x8B";

// Slack reads "<!channel>" and "<URL|words>" wherever they are not escaped. Services that take its format, such as
// Mattermost, also act on a bare "@channel".
std::string EscapeForSlack(std::string_view text) {
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
    if (c == '@' && (i == 0 || std::isalnum(static_cast<unsigned char>(text[i - 1])) == 0)) escaped += kZeroWidthSpace;
  }
  return escaped;
}

// It is cut before it is escaped, so that no entity is cut in two.
std::string SlackText(std::string_view text) {
  const std::string printable = Printable(text);
  std::string escaped = EscapeForSlack(printable);
  for (std::size_t bytes = kMostTextBytes; escaped.size() > kMostTextBytes; bytes /= 2)
    escaped = EscapeForSlack(CutInMiddle(printable, bytes));
  return escaped;
}

std::string Headline(const std::vector<Json>& events) {
  const Json& first = events.front();
  const std::string& event = first["event"].string();
  std::string verb = event;
  if (event == "stuck") verb = "are stuck";
  if (event == "preempted") verb = "were preempted";
  return fmt::format("{} runs in {} {}{}. The first: ", events.size(), first["namespace"].string(), verb,
                     event == "failed" || event == "stuck" ? " in the same way" : "");
}

std::vector<std::string> Paragraphs(const std::vector<Json>& events) {
  const Json& first = events.front();
  const std::string& cluster = first["cluster"].string();
  const std::string& summary = first["summary"].string();
  std::vector<std::string> paragraphs{(cluster.empty() ? "" : fmt::format("[{}] ", cluster)) +
                                      (events.size() > 1 ? Headline(events) : "") + summary};
  if (const std::string& error = first["error"].string(); !Contains(summary, error))
    paragraphs.push_back("From its log: " + error);
  if (const Json::Array& advice = first["advice"].items(); !advice.empty())
    paragraphs.push_back(advice.front().string());
  std::vector<std::string> names;
  names.reserve(events.size());
  for (const Json& event : events) names.push_back(event["name"].string());
  std::ranges::sort(names);
  if (names.size() > 1) paragraphs.push_back("Runs: " + ListInWords(names, kMostNamesListed));
  if (first["submitter"].is_string()) paragraphs.push_back("Submitted by " + first["submitter"].string());
  return paragraphs;
}

}  // namespace

std::string SlackMessage(const std::vector<Json>& events) {
  const std::vector<std::string> paragraphs = Paragraphs(events);
  // All that a cluster put into the URL is percent-encoded.
  const std::string link = fmt::format("<{}|Open it in runlens>", EscapeForSlack(events.front()["url"].string()));
  JsonWriter json;
  // With blocks, "text" is what a phone's notification shows.
  json.BeginObject().Field("text", SlackText(paragraphs.front())).Field("mrkdwn", false);
  json.Field("unfurl_links", false).Field("unfurl_media", false).Key("blocks").BeginArray();
  for (const std::string& paragraph : paragraphs) {
    if (paragraph.empty()) continue;
    json.BeginObject().Field("type", "section").Key("text").BeginObject().Field("type", "plain_text");
    json.Field("text", SlackText(paragraph)).Field("emoji", false).EndObject().EndObject();
  }
  if (link.size() <= kMostTextBytes) {
    json.BeginObject().Field("type", "section").Key("text").BeginObject().Field("type", "mrkdwn");
    json.Field("text", link).Field("verbatim", true).EndObject().EndObject();
  }
  json.EndArray().EndObject();
  return json.Take();
}

}  // namespace runlens
