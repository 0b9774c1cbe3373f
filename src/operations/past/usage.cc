#include "history/store/usage.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/window.h"
#include "history/records/periods.h"
#include "history/store/store.h"
#include "operations/past/stored_places.h"
#include "operations/reply.h"
#include "operations/runs/run_filter.h"
#include "operations/runs/run_list_notes.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {
namespace {

constexpr std::chrono::days kUsualWindow(7);
constexpr std::int64_t kMostStepsInSeries = 2000;

Result<UsageQuestion> UsageQuestionOf(const Arguments& arguments, Time now) {
  const Result<LogWindow> window = ParseLogWindow(arguments.Get("since"), arguments.Get("until"), now);
  RETURN_IF_ERROR(window);
  UsageQuestion question;
  question.window.to = WholeSeconds(IsSet(window->until) ? window->until : now);
  question.window.from = IsSet(window->since) ? WholeSeconds(window->since) : question.window.to - kUsualWindow;
  question.window.from = std::max(question.window.from, Time(1s));
  if (question.window.from > question.window.to)
    return Fail(Code::kInvalid, "since ({}) is in the future", FormatRfc3339(question.window.from));
  if (arguments.Has("by"))
    question.by =
        static_cast<UsageBy>(std::ranges::find(kUsageByNames, arguments.Get("by")) - std::begin(kUsageByNames));
  for (const std::string_view queue : arguments.GetAll("queue")) question.queues.emplace_back(queue);
  if (!arguments.Has("step")) return question;
  const Result<Duration> step = ParseDuration(arguments.Get("step"));
  if (!step) return Wrap(step.error(), "step");
  question.step = std::chrono::floor<std::chrono::seconds>(*step);
  if (question.step < 1s) return Fail(Code::kInvalid, "step must be 1s or more");
  const Duration length = question.window.to - question.window.from;
  if (length / question.step > kMostStepsInSeries) {
    return Fail(Code::kInvalid,
                "step {} cuts a window of {} into more than {} steps; give a longer step or a later since",
                arguments.Get("step"), FormatAge(length), kMostStepsInSeries);
  }
  return question;
}

void WriteFigures(JsonWriter& json, const UsageFigures& figures) {
  const auto hours = [](double seconds) { return std::round(seconds / 3600 * 1e6) / 1e6; };
  json.Field("gpu_hours", hours(figures.gpu)).Field("failed_gpu_hours", hours(figures.failed_gpu));
  json.Field("preempted_gpu_hours", hours(figures.preempted_gpu)).Field("waiting_hours", hours(figures.waiting));
}

void WriteSumAndSeries(JsonWriter& json, const UsageRow& row, const UsageQuestion& question) {
  WriteFigures(json, row.sum);
  json.Key("series").BeginArray();
  const Duration step = question.step;
  for (Time at = step > 0s ? StepStart(question.window.from, step) : Time::max(); at < question.window.to; at += step) {
    const auto figures = row.series.find(at);
    WriteFigures(json.BeginObject().Field("at", ToUnixSeconds(at)),
                 figures == row.series.end() ? UsageFigures() : figures->second);
    json.EndObject();
  }
  json.EndArray();
}

struct Metered {
  UsageReport report;
  std::vector<Period> gaps;
};

Result<Metered> Meter(Database& database, const UsageQuestion& question, const Request& request,
                      const PastVisibility& past, const Cluster& cluster) {
  const Result<std::vector<WatchPeriod>> watches = LoadWatches(database);
  RETURN_IF_ERROR(watches);
  const Scope scope = cluster.ScopeOf(request.arguments.Get("namespace"));
  const Time now = WholeSeconds(cluster.Now());
  const Result<std::set<std::int64_t>> hidden = past.FormerTenantsRuns(database);
  RETURN_IF_ERROR(hidden);
  UsageMeter meter(question);
  RETURN_IF_ERROR(
      ForEachSpan(database, question.window, request.arguments.Get("namespace"), *hidden, [&](UsageSpan span) {
        if (!scope.Contains(span.system, span.ns) || !request.visibility.SeesRuns(span.system, span.ns)) return;
        if (!IsSet(span.period.to)) span.period.to = KnownUntil(span.system, span.ns, *watches, now);
        meter.Add(std::move(span));
      }));
  return Metered{meter.Finish(), GapsOfScope(question.window, *watches, scope, cluster)};
}

Result<Reply> GetUsage(Services& services, const Request& request) {
  const Cluster& cluster = services.cluster;
  const Result<UsageQuestion> question = UsageQuestionOf(request.arguments, cluster.Now());
  RETURN_IF_ERROR(question);
  Result<OpenedPast> past = OpenPast(services, request);
  RETURN_IF_ERROR(past);
  Metered metered;
  RETURN_IF_ERROR(past->store->Read([&](Database& database) {
    return Meter(database, *question, request, past->visibility, cluster).and_then([&](Metered found) {
      metered = std::move(found);
      return NoteUnrecordedNames(database, request.arguments, past->visibility, past->errors);
    });
  }));
  std::vector<UsageRow>& rows = metered.report.rows;
  const auto limit = static_cast<std::size_t>(request.arguments.GetInteger("limit").value_or(kDefaultLimit));
  const std::size_t left_out = limit == 0 ? 0 : rows.size() - std::min(rows.size(), limit);
  rows.resize(rows.size() - left_out);

  JsonWriter head;
  BeginAnswer(head, cluster.Now(), past->errors);
  head.FieldOrNull("namespace", NamespaceOf(cluster, cluster.ScopeOf(request.arguments.Get("namespace"))));
  WriteGaps(head, metered.gaps);
  head.Field("since", ToUnixSeconds(question->window.from)).Field("until", ToUnixSeconds(question->window.to));
  head.Field("by", kUsageByNames[static_cast<std::size_t>(question->by)]);
  head.Field("step", question->step > 0s ? std::optional(question->step / 1s) : std::nullopt);
  WriteSumAndSeries(head.Key("total").BeginObject(), metered.report.total, *question);
  head.EndObject().Field("rows_left_out", left_out);
  ReplyBuilder reply;
  reply.Add([head](JsonWriter& json) { json = head; });
  reply.AddArray("rows", std::move(rows), [asked = *question](JsonWriter& json, const UsageRow& row) {
    json.BeginObject().FieldOrNull("key", row.key);
    if (asked.by == UsageBy::kRun) json.Field("uid", row.uid);
    WriteSumAndSeries(json, row, asked);
    json.EndObject();
  });
  reply.Add([](JsonWriter& json) { json.EndObject(); });
  return reply.Build();
}

}  // namespace

const Operation& UsageOperation() {
  static const Operation kOperation{
      .name = "usage",
      .help = "Sums GPU-hours and waiting time over a window, with the part that failed and preempted attempts lost.",
      .parameters = {NamespaceParameter(),
                     {.name = "by",
                      .help = "What each row is: queue (the default), namespace, run or accelerator.",
                      .choices = {std::begin(kUsageByNames), std::end(kUsageByNames)},
                      .usage = "--by WHAT"},
                     {.name = "since",
                      .help = "From this ISO 8601 time, Unix second, or duration before until. By default, 7d.",
                      .max_length = 64,
                      .usage = "--since TIME"},
                     {.name = "until",
                      .help = "Up to this time, Unix second, or duration before now.",
                      .max_length = 64,
                      .usage = "--until TIME"},
                     {.name = "queue",
                      .help = "Only runs in these LocalQueues or ClusterQueues.",
                      .repeated = true,
                      .usage = "--queue NAME"},
                     {.name = "step",
                      .help = "Adds a series, with a point for each such duration (1h, 1d).",
                      .max_length = 64,
                      .usage = "--step DURATION"},
                     {.name = "limit",
                      .help = "The most rows, largest first, or 0 for all. The API gives 200. The total counts all.",
                      .type = Parameter::Type::kInteger,
                      .usage = "--limit N"}},
      .reply_schema = R"json({"type": "object",
        "required": ["observed_at", "errors", "gaps", "since", "until", "by", "step", "total", "rows", "rows_left_out"],
        "properties": {
          "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "namespace": {"type": ["string", "null"], "description": "The one that it covers. Null for all."},
          "gaps": {"$ref": "#/components/schemas/Gaps"},
          "since": {"type": "number", "description": "Unix seconds."},
          "until": {"type": "number", "description": "Unix seconds."},
          "by": {"enum": ["queue", "namespace", "run", "accelerator"]},
          "step": {"type": ["number", "null"], "description": "Seconds."},
          "total": {"$ref": "#/components/schemas/Usage"},
          "rows_left_out": {"type": "integer", "description": "Those past `limit`. The total counts them."},
          "rows": {"type": "array", "items": {"allOf": [{"$ref": "#/components/schemas/Usage"}],
            "type": "object", "required": ["key"], "properties": {
              "key": {"type": ["string", "null"], "description": "Null for no queue, or no known accelerator."},
              "uid": {"type": "string", "description": "By run: two runs can have had one id."}}}}}})json",
      .handler = GetUsage,
      .shows = Shows::kRuns,
  };
  return kOperation;
}

}  // namespace runlens
