#include "logs/record_json.h"

#include <charconv>

#include "logs/message.h"
#include "logs/severity.h"

namespace runlens {
namespace {

constexpr std::string_view kNoRole = "unknown";

}  // namespace

void WriteLogRecord(JsonWriter& json, const LogRecord& record) {
  const LogOrigin& origin = *record.origin;
  json.BeginObject().Field("id", fmt::format("{:016x}-{:x}", record.Id(), record.serial));
  json.Field("timestamp", FormatIso8601(record.time, 9)).FieldOrNull("namespace", origin.ns);
  json.FieldOrNull("pod", origin.pod).FieldOrNull("container", origin.container).FieldOrNull("node", origin.node);
  json.Field("role", origin.role.empty() ? kNoRole : origin.role).Field("rank", origin.rank);
  json.Field("severity", SeverityName(record.severity)).Field("message", record.message);
  json.Field("message_truncated", record.truncated);
  if (!record.match.empty()) json.Field("match", record.match);
  if (!origin.run_id.empty()) json.Field("run_id", origin.run_id);
  json.EndObject();
}

void WriteLogGap(JsonWriter& json, const LogGap& gap) {
  const LogOrigin& origin = *gap.origin;
  json.BeginObject().Field("namespace", origin.ns).Field("pod", origin.pod).Field("container", origin.container);
  json.Field("before", FormatIso8601(gap.before, 9)).Field("certain", gap.certainty == LogGap::Certainty::kCertain);
  json.Field("message", gap.message).EndObject();
}

Result<LogRecord> ReadLogRecord(const Json& json) {
  const std::optional<Time> time = ParseRfc3339(json["timestamp"].string());
  if (!time || !json["message"].is_string()) return Fail(Code::kUnavailable, "a line is not a log record");
  LogOrigin origin{json["namespace"].string(), json["pod"].string(), json["container"].string(), json["node"].string(),
                   json["role"].string() == kNoRole ? "" : json["role"].string()};
  if (json["rank"].is_integer()) origin.rank = static_cast<std::int32_t>(json["rank"].integer());
  origin.run_id = json["run_id"].string();
  LogRecord record{.time = *time,
                   .origin = std::make_shared<const LogOrigin>(std::move(origin)),
                   .severity = SeverityOfWord(json["severity"].string()).value_or(Severity::kUnknown),
                   .truncated = json["message_truncated"].boolean(),
                   .message = CleanMessage(json["message"].string()),
                   .match = CleanMessage(json["match"].string())};
  const std::string_view id = json["id"].string();
  const std::string_view serial = id.substr(id.find('-') + 1);
  std::from_chars(id.begin(), id.end(), record.id, 16);
  std::from_chars(serial.begin(), serial.end(), record.serial, 16);
  return record;
}

}  // namespace runlens
