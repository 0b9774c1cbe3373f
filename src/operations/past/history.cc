#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "base/window.h"
#include "history/records/story.h"
#include "history/store/store.h"
#include "history/store/tags.h"
#include "operations/past/label_filter.h"
#include "operations/past/recorded_row.h"
#include "operations/past/stored_places.h"
#include "operations/reply.h"
#include "operations/runs/run_filter.h"
#include "operations/runs/run_list_notes.h"
#include "operations/services.h"
#include "operations/table.h"
#include "rights/redaction.h"

namespace runlens {
namespace {

constexpr std::size_t kRunsInOneRead = 200;

std::string CursorOfPosition(const HistoryPosition& position) {
  return EncodeBase64Url(fmt::format("{}:{}", position.created_at, position.row_id));
}

Result<HistoryPosition> PositionOfCursor(std::string_view cursor) {
  if (cursor.empty()) return HistoryPosition();
  const std::string text = DecodeBase64(cursor).value_or("");
  const std::optional<std::int64_t> created_at = ParseInteger(Before(text, ":"));
  const std::optional<std::int64_t> row_id = ParseInteger(After(text, ":"));
  if (!created_at || !row_id) return Fail(Code::kInvalid, "cursor is not one that this route gave out");
  return HistoryPosition{*created_at, *row_id};
}

void AddTags(const Arguments& arguments, std::string_view parameter, HistoryQuery& query) {
  std::vector<std::string> tags;
  for (const std::string_view value : arguments.GetAll(parameter)) tags.push_back(MakeTag(parameter, value));
  if (!tags.empty()) query.tags.push_back(std::move(tags));
}

void WritePastRun(JsonWriter& json, RunRecord record, const PastVisibility& past) {
  past.Redact(record);
  const Visibility& visibility = past.visibility();
  WriteRecordedRunFields(json.BeginObject(), record, visibility);
  if (json.Key("why"); record.failure) {
    const RedactedVerdict verdict(LastVerdictOn(record), *RunOfRecord(record), visibility);
    WriteRecordedWhyFields(json.BeginObject(), record, verdict);
    json.ArrayField("errors", verdict->errors).EndObject();
  } else {
    json.Null();
  }
  json.EndObject();
}

// Reads the store as it is itself read, so that a history of any length takes the memory of one page.
class HistoryReply : public ByteStream {
 public:
  // `json` has the array of runs open.
  HistoryReply(std::shared_ptr<HistoryStore> store, HistoryQuery query, std::size_t limit, PastVisibility visibility,
               JsonWriter json)
      : store_(std::move(store)),
        query_(std::move(query)),
        left_(limit),
        visibility_(std::move(visibility)),
        json_(std::move(json)) {}

  Result<void> AddSomeRuns(Database& database) {
    const std::size_t wanted = std::min(left_, kRunsInOneRead);
    query_.limit = wanted + 1;
    Result<std::vector<HistoryPosition>> positions = FindRuns(database, query_);
    RETURN_IF_ERROR(positions);
    const bool has_more = positions->size() > wanted;
    if (has_more) positions->pop_back();
    Result<std::vector<RunRecord>> records = LoadRuns(database, *positions);
    RETURN_IF_ERROR(records);
    for (RunRecord& record : *records) WritePastRun(json_, std::move(record), visibility_);
    if (has_more) query_.after = positions->back();
    left_ = has_more ? left_ - wanted : 0;
    if (left_ == 0)
      json_.EndArray().FieldOrNull("next_cursor", has_more ? CursorOfPosition(query_.after) : "").EndObject();
    return {};
  }

  Result<std::string_view> Read() override {
    while (json_.size() == 0 && left_ > 0)
      RETURN_IF_ERROR(store_->Read(std::bind_front(&HistoryReply::AddSomeRuns, this)));
    piece_ = json_.Take();
    return piece_;
  }

 private:
  std::shared_ptr<HistoryStore> store_;
  HistoryQuery query_;
  std::size_t left_;
  PastVisibility visibility_;
  JsonWriter json_;
  std::string piece_;
};

Result<Reply> ListHistory(Services& services, const Request& request) {
  const Arguments& arguments = request.arguments;
  const Cluster& cluster = services.cluster;
  const Result<LogWindow> window = ParseLogWindow(arguments.Get("since"), arguments.Get("until"), cluster.Now());
  RETURN_IF_ERROR(window);
  const Result<HistoryPosition> after = PositionOfCursor(arguments.Get("cursor"));
  RETURN_IF_ERROR(after);
  const Result<LabelFilter> labels = LabelFilter::From(request, cluster);
  RETURN_IF_ERROR(labels);
  Result<OpenedPast> past = OpenPast(services, request);
  RETURN_IF_ERROR(past);
  const std::int64_t limit = arguments.GetInteger("limit").value_or(kDefaultLimit);
  const Scope scope = cluster.ScopeOf(arguments.Get("namespace"));

  std::unique_ptr<HistoryReply> reply;
  const Result<void> begun = past->store->Read([&](Database& database) -> Result<void> {
    HistoryQuery query{
        .search = std::string(arguments.Get("search")), .window = {window->since, window->until}, .after = *after};
    // The index is walked by the first, so they go from the one that fewest runs have.
    for (const std::string_view parameter : {"name", "node"}) AddTags(arguments, parameter, query);
    labels->Narrow(query);
    for (const std::string_view parameter : {"cause", "queue"}) AddTags(arguments, parameter, query);
    RETURN_IF_ERROR(past->visibility.Narrow(database, scope, query));
    AddTags(arguments, "lifecycle", query);
    const Result<std::vector<WatchPeriod>> watches = LoadWatches(database);
    RETURN_IF_ERROR(watches);
    RETURN_IF_ERROR(NoteUnrecordedNames(database, arguments, past->visibility, past->errors));
    if (!labels->empty())
      RETURN_IF_ERROR(NoteUnlabelledRuns(database, past->visibility, scope, query.window, past->errors));
    JsonWriter json;
    BeginAnswer(json, cluster.Now(), past->errors);
    WriteGaps(json.FieldOrNull("namespace", NamespaceOf(cluster, scope)),
              GapsOfScope(query.window, *watches, scope, cluster));
    WriteUnixTime(json, "recorded_since", RecordedSince(*watches, scope, cluster));
    json.Key("runs").BeginArray();
    reply = std::make_unique<HistoryReply>(past->store, std::move(query), limit == 0 ? SIZE_MAX : limit,
                                           past->visibility, std::move(json));
    return reply->AddSomeRuns(database);
  });
  RETURN_IF_ERROR(begun);
  return reply;
}

std::vector<Parameter> HistoryParameters() {
  std::vector<Parameter> parameters = RunFilter::Parameters();
  std::erase_if(parameters, [](const Parameter& p) { return p.name == "kind"; });
  parameters.insert(
      parameters.end(),
      {{.name = "name", .help = "Only runs of exactly this name.", .repeated = true, .usage = "NAME"},
       {.name = "since",
        .help = "Only runs that were not over by this ISO 8601 time, Unix second, or duration (12h) before until.",
        .max_length = 64,
        .usage = "--since TIME"},
       {.name = "until",
        .help = "Only runs created by this time, Unix second, or duration before now.",
        .max_length = 64,
        .usage = "--until TIME"},
       {.name = "limit",
        .help = "The most runs, or 0 for all. A page or a table has 200.",
        .type = Parameter::Type::kInteger,
        .usage = "--limit N"},
       {"cursor", "The next_cursor of the page before."}});
  return parameters;
}

}  // namespace

const Operation& HistoryOperation() {
  static const Operation kOperation{
      .name = "history",
      .help =
          "Lists recorded runs, deleted ones included, newest first: where each ran, its timeline, and why it failed.",
      .parameters = HistoryParameters(),
      .reply_schema =
          R"json({"type": "object", "required": ["observed_at", "errors", "gaps", "recorded_since", "runs", "next_cursor"],
        "properties": {
          "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "namespace": {"type": ["string", "null"], "description": "The namespace that the list covers. Null for all."},
          "gaps": {"$ref": "#/components/schemas/Gaps"},
          "recorded_since": {"type": ["number", "null"], "description": "Runs that were deleted earlier are missing."},
          "runs": {"type": "array", "items": {"allOf": [{"$ref": "#/components/schemas/Run"}],
            "type": "object", "required": ["nodes", "pods", "deleted_at", "timeline", "why"],
            "properties": {"why": {"description": "Null if it never failed.",
                                   "anyOf": [{"$ref": "#/components/schemas/Why"}, {"type": "null"}]}}}},
          "next_cursor": {"type": ["string", "null"]}}})json",
      .handler = ListHistory,
      .shows = Shows::kRunsAndLogs,
  };
  return kOperation;
}

}  // namespace runlens
