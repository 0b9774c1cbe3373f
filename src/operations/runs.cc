#include "base/strings.h"
#include "operations/gpu_totals.h"
#include "operations/read_runs.h"
#include "operations/reply.h"
#include "operations/run_list_notes.h"
#include "operations/table.h"

namespace runlens {
namespace {

// The place of the last row, so that runs which come and go cannot shift a page.
std::string CursorAfter(const Run& run) {
  return EncodeBase64Url(fmt::format("{} {}", run.created_at.time_since_epoch().count(), run.id));
}

Result<std::optional<RunPosition>> ParseCursor(std::string_view cursor) {
  if (cursor.empty()) return std::nullopt;
  const std::string text = DecodeBase64(cursor).value_or("");
  const std::optional<std::int64_t> nanoseconds = ParseInteger(Before(text, " "));
  if (!nanoseconds || *nanoseconds < 0 || !Contains(text, "/")) {
    return Fail(Code::kInvalid, "cursor is not one that this route gave out");
  }
  return RunPosition{Time(Duration(*nanoseconds)), std::string(After(text, " "))};
}

Result<Reply> ListRuns(Services& services, const Request& request) {
  const Result<RunFilter> filter = RunFilter::From(request.arguments, services.cluster);
  RETURN_IF_ERROR(filter);
  const auto after = ParseCursor(request.arguments.Get("cursor"));
  RETURN_IF_ERROR(after);
  const std::int64_t limit = request.arguments.GetInteger("limit").value_or(kDefaultLimit);
  const Detail detail = DetailOf(request.arguments);

  ReadRuns(services, *filter, request.stop);
  const Snapshot snapshot = services.cluster.TakeSnapshot(request.sight);
  RETURN_IF_ERROR(services.cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, filter->scope()));
  RowMaker maker(services, snapshot);
  std::vector<RunRow> rows;
  std::string next_cursor;
  const auto add = [&](const RunPtr& run) {
    if (!filter->MayMatch(*run)) return true;
    RunRow row = maker.Make(run, detail);
    if (!filter->Matches(row)) return true;
    if (limit > 0 && std::ssize(rows) == limit) next_cursor = CursorAfter(*rows.back().run);
    if (next_cursor.empty()) rows.push_back(std::move(row));
    return next_cursor.empty();
  };
  snapshot.ForEachRun(add, *after);

  ReplyBuilder reply;
  reply.Add([now = snapshot.now(),
             errors = ErrorsOfRunList(services.cluster, snapshot, request.arguments, rows.empty()),
             ns = NamespaceOf(services.cluster, filter->scope()),
             gpus = GpuTotals::Of(services.cluster, snapshot)](JsonWriter& json) {
    BeginAnswer(json, now, errors);
    gpus.Write(json.FieldOrNull("namespace", ns));
  });
  reply.AddArray("runs", std::move(rows), WriteRun);
  reply.Add([next_cursor](JsonWriter& json) { json.FieldOrNull("next_cursor", next_cursor).EndObject(); });
  return reply.Build();
}

std::vector<Parameter> Parameters() {
  std::vector<Parameter> parameters = RunListParameters();
  parameters.push_back(
      {"limit", "Runs on a page: 200 unless given, and all of them for 0.", Parameter::Type::kInteger});
  parameters.push_back({"cursor", "The next_cursor of the page before."});
  return parameters;
}

}  // namespace

const Operation& RunsOperation() {
  static const Operation kOperation{
      .name = "runs",
      .help = "Lists runs, newest first, each with its lifecycle, and a troubled one with its cause and reason.",
      .parameters = Parameters(),
      .reply_schema = R"json({"type": "object", "required": ["observed_at", "errors", "gpus", "runs", "next_cursor"],
        "properties": {
          "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "namespace": {"type": ["string", "null"], "description": "The one that the list covers. Null for all."},
          "gpus": {"$ref": "#/components/schemas/Gpus"},
          "runs": {"type": "array", "items": {"$ref": "#/components/schemas/Run"}},
          "next_cursor": {"type": ["string", "null"]}}})json",
      .handler = ListRuns,
      .shows = Shows::kRuns,
  };
  return kOperation;
}

}  // namespace runlens
