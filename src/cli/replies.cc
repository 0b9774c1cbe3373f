#include "cli/replies.h"

#include <utility>

#include "base/json/json_splitter.h"
#include "base/json/yaml.h"
#include "base/notice.h"

namespace runlens {
namespace {

using OnRow = std::function<void(const Json&)>;
using OnMember = std::function<void(std::string_view key, const Json& value)>;

// The array counts as a member only if it is empty, so that a printer still shows it.
Result<Json> Walk(ByteStream& reply, std::string_view rows_key, const OnRow& on_row, const OnMember& on_member) {
  const auto broken = [](const Error& error) { return Fail(Code::kUnavailable, "read the answer: {}", error.message); };
  JsonSplitter splitter(reply, std::string(rows_key));
  Json::Object rest;
  bool array_is_told = false;
  while (true) {
    const Result<std::optional<JsonPart>> part = splitter.Next();
    if (!part) return broken(part.error());
    if (!*part) return broken({Code::kUnavailable, "it is empty"});
    const bool is_row = (*part)->type == JsonPart::Type::kElement;
    if (splitter.saw_array() && !std::exchange(array_is_told, true) && !is_row)
      on_member(rows_key, Json(Json::Array()));
    if ((*part)->type == JsonPart::Type::kEnd) return Json(std::move(rest));
    Result<Json> value = Json::Parse((*part)->json);
    if (!value) return broken(value.error());
    if (is_row) {
      on_row(*value);
    } else {
      on_member((*part)->key, *value);
      rest.emplace_back((*part)->key, *std::move(value));
    }
  }
}

Result<Json> PrintYaml(ByteStream& reply, std::string_view rows_key, Output& out) {
  bool has_heading = false;
  return Walk(
      reply, rows_key,
      [&](const Json& row) {
        if (!std::exchange(has_heading, true)) out.Write(fmt::format("{}:\n", rows_key));
        out.Write(ToYaml(Json(Json::Array{row})));
      },
      [&](std::string_view key, const Json& value) {
        out.Write(ToYaml(Json(Json::Object{{std::string(key), value}})));
      });
}

// A member or a row on each line: still JSON, and fit for grep and diff.
Result<Json> PrintJson(ByteStream& reply, std::string_view rows_key, Output& out) {
  std::string_view separator = "{\n";
  bool in_rows = false;
  Result<Json> rest = Walk(
      reply, rows_key,
      [&](const Json& row) {
        if (!std::exchange(in_rows, true))
          out.Write(fmt::format("{}  \"{}\": [", std::exchange(separator, "\n"), rows_key));
        out.Write(fmt::format("{}    {}", std::exchange(separator, ",\n"), row.Dump()));
      },
      [&](std::string_view key, const Json& value) {
        if (std::exchange(in_rows, false)) out.Write("\n  ]");
        out.Write(
            fmt::format("{}  {}: {}", std::exchange(separator, ",\n"), Json(std::string(key)).Dump(), value.Dump()));
      });
  if (rest) out.Write(fmt::format("{}{}\n}}\n", in_rows ? "\n  ]" : "", separator == "{\n" ? "{" : ""));
  return rest;
}

}  // namespace

Result<Json> ReadRows(ByteStream& reply, std::string_view rows_key, const OnRow& on_row) {
  return Walk(reply, rows_key, on_row, [](std::string_view /*key*/, const Json& /*value*/) {});
}

Result<Json> ReadReply(ByteStream& reply) {
  return ReadRows(reply, "", [](const Json& /*row*/) {});
}

Result<Json> PrintDocument(ByteStream& reply, std::string_view rows_key, std::string_view format, Output& out) {
  return format == "yaml" ? PrintYaml(reply, rows_key, out) : PrintJson(reply, rows_key, out);
}

Result<void> WarnOfErrors(const Json& reply, Output& out) {
  Result<void> flushed = out.Flush();
  for (const Json& error : reply["errors"].items()) Warn(error.string());
  return flushed;
}

Result<void> CheckAvailable(const Json& reply) {
  if (reply["available"].boolean()) return {};
  const Json::Array& errors = reply["errors"].items();
  return Fail(Code::kUnavailable, "{}", errors.empty() ? "no source has answered" : errors.front().string());
}

Time ObservedAt(const Json& reply) { return ParseRfc3339(reply["observed_at"].string()).value_or(SystemNow()); }

std::string PlainTime(const Json& seconds) {
  return seconds.is_null() ? "" : FormatRfc3339(FromUnixSeconds(seconds.integer()));
}

std::vector<std::string> StringsOf(const Json& array) {
  std::vector<std::string> strings;
  for (const Json& item : array.items()) strings.push_back(PlainText(item));
  return strings;
}

std::string PlainText(const Json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.string() : value.Dump();
}

}  // namespace runlens
