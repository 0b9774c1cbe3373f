#include <algorithm>

#include "logs/cursor.h"
#include "logs/record_json.h"
#include "operations/logs/log_question.h"
#include "operations/reply.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {
namespace {

// Keeps proxies from closing the connection of a quiet run, and has the caller's rights checked again.
constexpr Duration kHeartbeat = 5s;

JsonWriter& WriteWhatLacks(JsonWriter& json, const LogBatch& batch) {
  json.ArrayField("errors", batch.problems);
  if (batch.gaps.empty()) return json;
  json.Key("gaps").BeginArray();
  for (const LogGap& gap : batch.gaps) WriteLogGap(json, gap);
  return json.EndArray();
}

// One JSON document a line: a record, {"errors", "gaps"} for what is missing, or at the end {"available": false,
// "error"}.
class LogLines : public ByteStream {
 public:
  explicit LogLines(std::unique_ptr<LogReader> reader) : reader_(std::move(reader)) {}

  Result<std::string_view> Read() override {
    text_.clear();
    for (const Time beat = SystemNow() + kHeartbeat; text_.empty() && reader_ != nullptr;) {
      const Result<std::optional<LogBatch>> batch = reader_->Next();
      if (!batch && batch.error().code == Code::kCancelled) return Failure(batch.error());
      if (!batch)
        AddLine(JsonWriter().BeginObject().Field("available", false).Field("error", batch.error().message).EndObject());
      if (batch && *batch) {
        Add(**batch);
        if (text_.empty() && SystemNow() >= beat) text_.push_back('\n');
      } else {
        reader_.reset();
      }
    }
    return text_;
  }

 private:
  void Add(const LogBatch& batch) {
    if (!batch.problems.empty() || !batch.gaps.empty())
      AddLine(WriteWhatLacks(JsonWriter().BeginObject(), batch).EndObject());
    for (const LogRecord& record : batch.records) {
      JsonWriter json;
      WriteLogRecord(json, record);
      AddLine(json);
    }
  }
  void AddLine(JsonWriter& json) { text_.append(json.Take()).push_back('\n'); }

  std::unique_ptr<LogReader> reader_;
  std::string text_;
};

Result<LogPage> ReadPage(const LogQuestion& question, std::size_t limit, std::string_view position) {
  Result<LogPage> page = question.why_no_lines ? LogPage() : question.store->Page(question.query, limit, position);
  const auto& why = question.why_no_lines ? question.why_no_lines : question.why_none_found;
  const bool has_none = page && page->records.empty() && page->next.empty() && position.empty();
  if (!why || !(has_none || question.why_no_lines)) return page;
  RETURN_IF_ERROR(*why);
  page->problems.push_back(**why);
  return page;
}

Result<Reply> GetPage(Services& services, LogQuestion question, const Arguments& arguments) {
  LogFilter& filter = question.query.filter;
  const RunPtr& run = question.run;
  const std::string subject =
      fmt::format("{} {} {}", run == nullptr ? question.subject : fmt::format("{} {}", run->id, run->uid),
                  question.is_about_client, question.store->Name());
  // Its page tokens are tied to the window.
  if (question.store->OutlivesPods() && !IsSet(filter.until)) {
    filter.until = std::chrono::ceil<std::chrono::microseconds>(std::max(services.cluster.Now(), question.query.Now()));
  }
  LogCursor cursor{filter.since, filter.until};
  if (arguments.Has("cursor")) {
    Result<LogCursor> decoded = LogCursor::Decode(arguments.Get("cursor"), subject, filter);
    RETURN_IF_ERROR(decoded);
    cursor = std::move(*decoded);
    filter.since = cursor.since;
    filter.until = cursor.until;
  }
  const auto limit = static_cast<std::size_t>(arguments.GetInteger("limit").value_or(kDefaultLimit));
  Result<LogPage> page = ReadPage(question, limit, cursor.position);
  if (!page &&
      (page.error().code == Code::kCancelled || (page.error().code == Code::kInvalid && arguments.Has("cursor")))) {
    return Failure(page.error());
  }
  LogPage found = page ? std::move(*page) : LogPage();
  if (!IsSet(cursor.until)) {
    // A node's clock can be ahead, and a recording's logs are read after its objects.
    const Time newest =
        std::max(services.cluster.Now(), found.records.empty() ? question.query.Now() : found.records.front().time);
    cursor.until = std::chrono::ceil<std::chrono::microseconds>(newest);
  }
  cursor.position = found.next;
  found.problems.insert(found.problems.begin(), question.gaps.begin(), question.gaps.end());

  JsonWriter head;
  head.BeginObject();
  if (run != nullptr) head.Field("run_id", run->id);
  if (run == nullptr) head.Field("selector", arguments.Get("selector"));
  head.Field("source", question.store->Name()).Field("available", page.has_value());
  if (!page) head.Field("error", page.error().message);
  WriteWhatLacks(head, found);
  head.Field("since", FormatIso8601(IsSet(filter.since) ? filter.since : question.query.selector.not_before, 6));
  head.Field("until", FormatIso8601(cursor.until, 6));
  head.FieldOrNull("next_cursor", found.next.empty() ? "" : cursor.Encode(subject, filter));
  ReplyBuilder reply;
  reply.Add([head](JsonWriter& json) { json = head; });
  reply.AddArray("records", std::move(found.records), WriteLogRecord);
  reply.Add([](JsonWriter& json) { json.EndObject(); });
  return reply.Build();
}

Result<Reply> GetLogs(Services& services, const Request& request) {
  Result<LogQuestion> question = ResolveLogQuestion(services, request);
  RETURN_IF_ERROR(question);
  const Arguments& arguments = request.arguments;
  if (!arguments.GetBoolean("follow") && !arguments.GetBoolean("stream")) {
    return GetPage(services, std::move(*question), arguments);
  }
  return std::make_unique<LogLines>(ReadLogLines(services, *question, arguments));
}

}  // namespace

const Operation& LogsOperation() {
  static const Operation kOperation{
      .name = "logs",
      .help =
          "What the pods of a run, or of all runs that `selector` matches, printed: merged, newest first. A store that "
          "fails gives `available: false` and an "
          "`error`.",
      .parameters = LogParameters(),
      .reply_schema = R"json({"type": "object",
        "required": ["source", "available", "errors", "since", "until", "next_cursor", "records"],
        "properties": {
          "run_id": {"type": "string"}, "selector": {"type": "string"},
          "source": {"type": "string"}, "available": {"type": "boolean"},
          "error": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "gaps": {"type": "array", "description": "Places within this page before which a container's lines are gone.",
            "items": {"type": "object", "required": ["namespace", "pod", "container", "before", "certain", "message"],
              "properties": {
                "namespace": {"type": "string"}, "pod": {"type": "string"}, "container": {"type": "string"},
                "before": {"type": "string"}, "certain": {"type": "boolean"}, "message": {"type": "string"}}}},
          "since": {"type": "string"}, "until": {"type": "string"}, "next_cursor": {"type": ["string", "null"]},
          "records": {"type": "array", "items": {"type": "object",
            "required": ["id", "timestamp", "namespace", "pod", "container", "node", "role", "rank", "severity",
                         "message", "message_truncated"],
            "properties": {
              "id": {"type": "string"}, "timestamp": {"type": "string"}, "namespace": {"type": ["string", "null"]},
              "pod": {"type": ["string", "null"]}, "container": {"type": ["string", "null"]},
              "node": {"type": ["string", "null"]}, "role": {"type": "string"}, "rank": {"type": ["integer", "null"]},
              "severity": {"enum": ["UNKNOWN", "DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]},
              "message": {"type": "string"}, "message_truncated": {"type": "boolean"},
              "match": {"type": "string", "description": "The text around a match of `q` that `message` was cut before."},
              "run_id": {"type": "string", "description": "With `selector`."}}}}}})json",
      .handler = GetLogs,
      .shows = Shows::kRunsAndLogs,
  };
  return kOperation;
}

}  // namespace runlens
