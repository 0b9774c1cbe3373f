#include "history/store/usage.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "base/text/strings.h"
#include "base/window.h"
#include "history/records/periods.h"
#include "history/store/store.h"
#include "operations/past/label_filter.h"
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

// The shortest round step that gives a chart of `length` no more than about 60 bars.
Duration StepThatSuits(Duration length) {
  constexpr std::int64_t kMostBars = 62;
  constexpr Duration kDay = 24h;
  constexpr Duration kSteps[] = {1s, 5s, 15s, 1min, 5min, 15min, 1h, 3h, 6h, kDay, 7 * kDay};
  // A month is read by its days.
  if (length > 14 * kDay && length <= 93 * kDay) return kDay;
  const auto* step = std::ranges::find_if(kSteps, [&](Duration each) { return length <= each * kMostBars; });
  return step == std::end(kSteps) ? 30 * kDay * (1 + length / (30 * kDay * kMostBars)) : *step;
}

Result<void> ReadGrouping(std::string_view by, UsageQuestion& question) {
  const auto* name = std::ranges::find(kUsageByNames, Before(by, ":"));
  question.by = static_cast<UsageBy>(name - std::begin(kUsageByNames));
  question.label = After(by, ":");
  if (name != std::end(kUsageByNames) && (question.by == UsageBy::kLabel ? !question.label.empty() : by == *name))
    return {};
  return Fail(Code::kInvalid,
              "unknown by \"{}\"; use one of queue, namespace, run, accelerator, submitter, cluster, label:KEY", by);
}

Result<UsageQuestion> UsageQuestionOf(const Arguments& arguments, Time now) {
  const Result<LogWindow> window = ParseLogWindow(arguments.Get("since"), arguments.Get("until"), now);
  RETURN_IF_ERROR(window);
  UsageQuestion question;
  question.window.to = WholeSeconds(IsSet(window->until) ? window->until : now);
  question.window.from = IsSet(window->since) ? WholeSeconds(window->since) : question.window.to - kUsualWindow;
  question.window.from = std::max(question.window.from, Time(1s));
  if (question.window.from > question.window.to)
    return Fail(Code::kInvalid, "since ({}) is in the future", FormatRfc3339(question.window.from));
  if (arguments.Has("by")) RETURN_IF_ERROR(ReadGrouping(arguments.Get("by"), question));
  for (const std::string_view queue : arguments.GetAll("queue")) question.queues.emplace_back(queue);
  if (!arguments.Has("step")) return question;
  const Duration length = question.window.to - question.window.from;
  const Result<Duration> step =
      arguments.Get("step") == "auto" ? StepThatSuits(length) : ParseDuration(arguments.Get("step"));
  if (!step) return Wrap(step.error(), "step");
  question.step = std::chrono::floor<std::chrono::seconds>(*step);
  if (question.step < 1s) return Fail(Code::kInvalid, "step must be 1s or more");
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
  json.Field("measured_gpu_hours", hours(figures.measured_gpu)).Field("idle_gpu_hours", hours(figures.idle_gpu));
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
  Result<std::set<std::int64_t>> hidden = past.FormerTenantsRuns(database);
  RETURN_IF_ERROR(hidden);
  const SpanQuery spans{question.window, std::string(request.arguments.Get("namespace")), *std::move(hidden),
                        question.needs_labels()};
  UsageMeter meter(question);
  RETURN_IF_ERROR(ForEachSpan(database, spans, [&](UsageSpan span) {
    if (!scope.Contains(span.system, span.ns) || !request.visibility.SeesRuns(span.system, span.ns)) return;
    if (!IsSet(span.period.to)) span.period.to = KnownUntil(span.system, span.ns, *watches, now);
    meter.Add(std::move(span));
  }));
  return Metered{meter.Finish(), GapsOfScope(question.window, *watches, scope, cluster)};
}

Result<Reply> GetUsage(Services& services, const Request& request) {
  const Cluster& cluster = services.cluster;
  Result<UsageQuestion> question = UsageQuestionOf(request.arguments, cluster.Now());
  RETURN_IF_ERROR(question);
  question->cluster = services.name;
  const Result<LabelFilter> labels = LabelFilter::From(request, cluster);
  RETURN_IF_ERROR(labels);
  if (!labels->empty()) question->accepts = std::bind_front(&LabelFilter::Matches, *labels);
  const Scope scope = cluster.ScopeOf(request.arguments.Get("namespace"));
  Result<OpenedPast> past = OpenPast(services, request);
  RETURN_IF_ERROR(past);
  Metered metered;
  const auto read = [&](Database& database) -> Result<void> {
    if (question->needs_labels())
      RETURN_IF_ERROR(NoteUnlabelledRuns(database, past->visibility, scope, question->window, past->errors));
    return Meter(database, *question, request, past->visibility, cluster).and_then([&](Metered found) {
      metered = std::move(found);
      return NoteUnrecordedNames(database, request.arguments, past->visibility, past->errors);
    });
  };
  RETURN_IF_ERROR(past->store->Read(read));
  std::vector<UsageRow>& rows = metered.report.rows;
  const auto limit = static_cast<std::size_t>(request.arguments.GetInteger("limit").value_or(kDefaultLimit));
  const std::size_t left_out = limit == 0 ? 0 : rows.size() - std::min(rows.size(), limit);
  rows.resize(rows.size() - left_out);

  JsonWriter head;
  BeginAnswer(head, cluster.Now(), past->errors);
  head.FieldOrNull("namespace", NamespaceOf(cluster, scope));
  WriteGaps(head, metered.gaps);
  head.Field("since", ToUnixSeconds(question->window.from)).Field("until", ToUnixSeconds(question->window.to));
  head.Field("by", request.arguments.Has("by") ? request.arguments.Get("by") : kUsageByNames[0]);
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

std::vector<Parameter> UsageParameters() {
  std::vector<Parameter> parameters = {
      NamespaceParameter(),
      {.name = "by",
       .help = "What each row is: queue (the default), namespace, run, accelerator, submitter, cluster or label:KEY.",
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
      {.name = "selector",
       .help = "Only runs whose labels, or those of one of their pods, match this label selector.",
       .usage = "-l,--selector SELECTOR"},
      {.name = "step",
       .help = "Adds a series, with a point for each such duration (1h, 1d). auto suits the window.",
       .max_length = 64,
       .usage = "--step DURATION"},
      {.name = "limit",
       .help = "The most rows, largest first, or 0 for all. The API gives 200. The total counts all.",
       .type = Parameter::Type::kInteger,
       .usage = "--limit N"}};
  std::ranges::move(SubmitterFilter::Parameters(), std::back_inserter(parameters));
  return parameters;
}

}  // namespace

const Operation& UsageOperation() {
  static const Operation kOperation{
      .name = "usage",
      .help = "Sums GPU-hours and waiting time over a window, with the parts that failed, were preempted or were idle.",
      .parameters = UsageParameters(),
      .reply_schema = R"json({"type": "object",
        "required": ["observed_at", "errors", "gaps", "since", "until", "by", "step", "total", "rows", "rows_left_out"],
        "properties": {
          "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "namespace": {"type": ["string", "null"], "description": "The namespace that it covers. Null for all."},
          "gaps": {"$ref": "#/components/schemas/Gaps"},
          "since": {"type": "number", "description": "Unix seconds."},
          "until": {"type": "number", "description": "Unix seconds."},
          "by": {"type": "string", "description": "queue, namespace, run, accelerator, submitter, cluster or label:KEY."},
          "step": {"type": ["number", "null"], "description": "Seconds."},
          "total": {"$ref": "#/components/schemas/Usage"},
          "rows_left_out": {"type": "integer", "description": "Those past `limit`. The total counts them."},
          "rows": {"type": "array", "items": {"allOf": [{"$ref": "#/components/schemas/Usage"}],
            "type": "object", "required": ["key"], "properties": {
              "key": {"type": ["string", "null"], "description": "Null for runs without a queue, known accelerator, submitter or that label."},
              "uid": {"type": "string", "description": "By run: two runs can have had one id."}}}}}})json",
      .handler = GetUsage,
      .shows = Shows::kRuns,
  };
  return kOperation;
}

}  // namespace runlens
