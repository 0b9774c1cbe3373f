#include "base/text/strings.h"
#include "cluster/gpu_totals.h"
#include "cluster/read_runs.h"
#include "operations/reply.h"
#include "operations/runs/run_filter.h"
#include "operations/runs/run_list_notes.h"
#include "operations/runs/run_order.h"
#include "operations/services.h"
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

struct RunPage {
  std::vector<RunRow> rows;
  std::string next_cursor;
  std::optional<std::size_t> total;
};

std::int64_t RunsOnPage(const Arguments& arguments) {
  const std::int64_t limit = arguments.GetInteger("limit").value_or(kDefaultLimit);
  return limit == 0 ? INT32_MAX : std::min<std::int64_t>(limit, INT32_MAX);
}

Result<RunPage> NewestPage(const Snapshot& snapshot, RowMaker& maker, const RunFilter& filter,
                           const Arguments& arguments) {
  if (arguments.Has("offset")) return Fail(Code::kInvalid, "offset needs sort; without it, use cursor");
  const auto after = ParseCursor(arguments.Get("cursor"));
  RETURN_IF_ERROR(after);
  const std::int64_t limit = RunsOnPage(arguments);
  const Detail detail = DetailOf(arguments);
  RunPage page;
  const auto add = [&](const RunPtr& run) {
    if (!filter.MayMatch(*run)) return true;
    RunRow row = maker.Make(run, detail);
    if (!filter.Matches(row)) return true;
    if (std::ssize(page.rows) == limit) page.next_cursor = CursorAfter(*page.rows.back().run);
    if (page.next_cursor.empty()) page.rows.push_back(std::move(row));
    return page.next_cursor.empty();
  };
  snapshot.ForEachRun(add, *after);
  return page;
}

// A run's place in these orders changes as it runs, so the cursor is just the next offset.
Result<RunPage> SortedPage(const Snapshot& snapshot, RowMaker& maker, const RunFilter& filter,
                           const Arguments& arguments) {
  const std::optional<std::int64_t> offset =
      arguments.Has("cursor") ? arguments.GetInteger("cursor") : arguments.GetInteger("offset").value_or(0);
  if (!offset || *offset < 0) return Fail(Code::kInvalid, "cursor is not one that this route gave out for this sort");
  std::vector<RunPtr> runs;
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (filter.MayMatch(*run) && (!filter.needs_row() || filter.Matches(maker.Make(run)))) runs.push_back(run);
    return true;
  });
  const std::size_t first = std::min<std::size_t>(*offset, runs.size());
  const std::size_t end = std::min<std::size_t>(first + RunsOnPage(arguments), runs.size());
  SortRuns(runs, arguments.Get("sort"), end);
  RunPage page{.next_cursor = end < runs.size() ? std::to_string(end) : "", .total = runs.size()};
  for (std::size_t i = first; i < end; ++i) page.rows.push_back(maker.Make(runs[i], DetailOf(arguments)));
  return page;
}

Result<Reply> ListRuns(Services& services, const Request& request) {
  const Result<RunFilter> filter = RunFilter::From(request, services.cluster);
  RETURN_IF_ERROR(filter);
  filter->Read(services.cluster, request.stop);
  const Snapshot snapshot = services.cluster.TakeSnapshot(request.visibility);
  RETURN_IF_ERROR(services.cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, filter->scope()));
  RowMaker maker(services.cluster, snapshot);
  Result<RunPage> page =
      (request.arguments.Has("sort") ? SortedPage : NewestPage)(snapshot, maker, *filter, request.arguments);
  RETURN_IF_ERROR(page);

  const GpuTotals gpus = GpuTotals::Of(services.cluster, snapshot);
  std::vector<std::string> errors =
      services.history.WithProblem(ErrorsOfRunList(services.cluster, snapshot, request.arguments, page->rows.empty()));
  gpus.AddGpuBasis(errors);

  ReplyBuilder reply;
  reply.Add(
      [now = snapshot.now(), errors, ns = NamespaceOf(services.cluster, filter->scope()), gpus](JsonWriter& json) {
        BeginAnswer(json, now, errors);
        gpus.Write(json.FieldOrNull("namespace", ns));
      });
  reply.AddArray("runs", std::move(page->rows), WriteRun);
  reply.Add([next_cursor = page->next_cursor, total = page->total](JsonWriter& json) {
    if (total) json.Field("total", total);
    json.FieldOrNull("next_cursor", next_cursor).EndObject();
  });
  return reply.Build();
}

std::vector<Parameter> Parameters() {
  std::vector<Parameter> parameters = RunListParameters();
  parameters.push_back(
      {"limit", "Runs on a page: 200 unless given, and all of them for 0.", Parameter::Type::kInteger});
  parameters.push_back({"cursor", "The next_cursor of the page before."});
  parameters.push_back(SortParameter());
  parameters.push_back({"offset", "With sort: how many runs to skip.", Parameter::Type::kInteger});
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
          "total": {"type": "integer", "description": "With sort: the runs on all pages."},
          "next_cursor": {"type": ["string", "null"]}}})json",
      .handler = ListRuns,
      .shows = Shows::kRunsAndLogs,
  };
  return kOperation;
}

}  // namespace runlens
