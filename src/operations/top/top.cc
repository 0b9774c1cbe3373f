#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "base/text/wording.h"
#include "cluster/survey_activity.h"
#include "inventory/multikueue.h"
#include "operations/reply.h"
#include "operations/runs/named_run.h"
#include "operations/runs/run_filter.h"
#include "operations/runs/run_list_notes.h"
#include "operations/runs/verdict_fields.h"
#include "operations/services.h"
#include "operations/table.h"
#include "operations/top/gpu_fields.h"
#include "rights/redaction.h"

namespace runlens {
namespace {

constexpr std::int64_t kUsualRunsHeard = 24;
constexpr std::int64_t kMostRunsHeard = 500;

struct TopRow {
  RunRow row;
  std::vector<GpuDevice> devices;
  std::optional<GpuUse> use;
  std::optional<Progress> progress;

  // A hung run can read 100%.
  double WastedGpus() const {
    if (row.cause == Cause::kHung) return static_cast<double>(row.run->gpus_held);
    return use && use->utilization ? (1 - *use->utilization) * static_cast<double>(use->devices) : -1;
  }
};

struct TopTotals {
  std::size_t runs = 0;
  Amount gpus = 0;
  std::size_t measured = 0;
  std::size_t idle = 0;
  double busy = 0;
};

Result<ActivitySurvey> SurveyNamedRun(Cluster& cluster, const Request& request) {
  const Result<FoundRun> found = ReadRun(cluster, request);
  RETURN_IF_ERROR(found);
  return SurveyRun(cluster, found->run, request.stop);
}

Result<ActivitySurvey> SurveyChosenRuns(Cluster& cluster, const RunFilter& filter, const Request& request) {
  // What holds up the runs that wait is of no use here.
  cluster.Fetch(RunKinds(), filter.scope(), request.stop);
  std::vector<RunPtr> runs;
  std::int64_t on_workers = 0;
  {
    const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
    RETURN_IF_ERROR(cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, filter.scope()));
    RowMaker maker(cluster, snapshot);
    // A cause can come of the survey, so that filter waits for it.
    const bool can_match_now = filter.needs_row() && !request.arguments.Has("cause");
    snapshot.ForEachRun([&](const RunPtr& run) {
      if (run->gpus_held > 0 && filter.MayMatch(*run) && (!can_match_now || filter.Matches(maker.Make(run))))
        runs.push_back(run);
      if (!run->final && run->gpus_requested > 0 && FindDispatched(*run) != nullptr && filter.MayMatch(*run))
        ++on_workers;
      return true;
    });
  }
  ActivitySurvey survey =
      SurveyRuns(cluster, runs, request.arguments.GetInteger("read_logs").value_or(kUsualRunsHeard), request.stop);
  if (on_workers > 0) {
    survey.errors.push_back(
        fmt::format("this leaves out {} on MultiKueue workers that were not read; add their contexts with --context",
                    Count(on_workers, "run")));
  }
  return survey;
}

TopRow TopRowOf(SurveyedRun surveyed, RowMaker& maker, const Visibility& visibility, Time now) {
  TopRow top{.row = maker.Make(surveyed.run), .devices = std::move(surveyed.devices)};
  top.use = MeasureGpuUse(top.devices, now);
  if (!surveyed.verdict) return top;
  const RedactedVerdict verdict(*surveyed.verdict, *surveyed.run, visibility);
  top.progress = verdict->progress;
  if (verdict->cause != Cause::kNone || !verdict->reason.empty()) {
    top.row.cause = verdict->cause;
    top.row.summary = verdict->reason.ToString();
  }
  return top;
}

TopTotals TotalsOf(const std::vector<TopRow>& rows, Time now) {
  TopTotals totals{.runs = rows.size()};
  std::set<std::string> seen;  // Runs of OpenRL share GPUs.
  for (const TopRow& top : rows) {
    totals.gpus += top.row.run->gpus_held;
    for (const SharedGpus& shared : top.row.shared_gpus)
      totals.gpus -= seen.insert(shared.name).second ? 0 : shared.count;
    if (!top.use || !top.use->utilization) continue;
    totals.measured += top.use->devices;
    totals.busy += *top.use->utilization * static_cast<double>(top.use->devices);
    totals.idle +=
        std::ranges::count_if(top.devices, [&](const GpuDevice& device) { return IsSet(IdleSince(device, now)); });
  }
  return totals;
}

void WriteTotals(JsonWriter& json, const TopTotals& totals) {
  json.Key("totals").BeginObject().Field("runs", totals.runs).Field("gpus", totals.gpus);
  json.Field("measured", totals.measured).Field("idle", totals.idle);
  const double mean = totals.busy / static_cast<double>(std::max<std::size_t>(totals.measured, 1));
  json.Field("utilization", totals.measured == 0 ? std::nullopt : std::optional(std::round(mean * 1000) / 1000));
  json.EndObject();
}

void WriteTopRow(JsonWriter& json, const TopRow& top, const TraceTimes& times, bool has_devices) {
  WriteRunFields(json.BeginObject(), top.row);
  WriteGpuUse(json, top.use);
  WriteProgress(json, top.progress);
  WriteTrace(json.Key("series").BeginObject(), top.devices, GpuMeasure::kUtilization, times);
  json.EndObject();
  if (has_devices) WriteDevicesAndRanks(json, *top.row.run, top.devices, times);
  json.EndObject();
}

void AddSurveyErrors(const ActivitySurvey& survey, const std::vector<TopRow>& rows, const Visibility& visibility,
                     std::vector<std::string>& errors) {
  for (const std::string& error : survey.errors) errors.push_back(RedactMessage(error, visibility));
  if (!survey.no_gpu_source.empty()) errors.push_back("GPU use is not known: " + survey.no_gpu_source);
  const auto is_unknown = [](const TopRow& top) { return !top.use; };
  const auto holds_gpus = [](const TopRow& top) { return top.row.run->gpus_held > 0; };
  if (survey.no_gpu_source.empty() && std::ranges::all_of(rows, is_unknown) && std::ranges::any_of(rows, holds_gpus))
    errors.emplace_back("GPU use is not known: no series names these pods");
}

Result<Reply> GetTop(Services& services, const Request& request) {
  Cluster& cluster = services.cluster;
  const bool is_one = request.arguments.Has("run_id");
  const Result<RunFilter> filter = RunFilter::From(request, cluster);
  RETURN_IF_ERROR(filter);
  Result<ActivitySurvey> survey =
      is_one ? SurveyNamedRun(cluster, request) : SurveyChosenRuns(cluster, *filter, request);
  RETURN_IF_ERROR(survey);

  const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
  const Scope scope = is_one ? Scope(survey->runs.front().run->ns) : filter->scope();
  RowMaker maker(cluster, snapshot);
  std::vector<TopRow> rows;
  for (SurveyedRun& surveyed : survey->runs) {
    TopRow top = TopRowOf(std::move(surveyed), maker, request.visibility, survey->at);
    if (is_one || !filter->needs_row() || filter->Matches(top.row)) rows.push_back(std::move(top));
  }
  std::ranges::stable_sort(rows, std::greater(), [](const TopRow& top) {
    return std::tuple(top.row.cause != Cause::kNone, top.WastedGpus(), top.row.run->gpus_held);
  });
  std::vector<std::string> errors = is_one ? cluster.Gaps(snapshot, kKindsThatMakeRuns, scope)
                                           : ErrorsOfRunList(cluster, snapshot, request.arguments, rows.empty());
  AddSurveyErrors(*survey, rows, request.visibility, errors);
  const TraceTimes times{survey->at, is_one ? 1min : 5min, is_one ? 60U : 12U};

  JsonWriter head;
  BeginAnswer(head, survey->at, errors);
  head.FieldOrNull("namespace", NamespaceOf(cluster, scope)).Field("series_step", times.step / 1s);
  WriteTotals(head, TotalsOf(rows, survey->at));
  const auto limit = static_cast<std::size_t>(request.arguments.GetInteger("limit").value_or(kDefaultLimit));
  if (limit > 0 && rows.size() > limit) rows.resize(limit);
  ReplyBuilder reply;
  reply.Add([head](JsonWriter& json) { json = head; });
  reply.AddArray("runs", std::move(rows),
                 [times, is_one](JsonWriter& json, const TopRow& top) { WriteTopRow(json, top, times, is_one); });
  reply.Add([](JsonWriter& json) { json.EndObject(); });
  return reply.Build();
}

std::vector<Parameter> TopParameters() {
  std::vector<Parameter> parameters = RunFilter::Parameters();
  parameters.insert(parameters.begin(), OneRunParameters().front());
  parameters.front().required = false;
  parameters.push_back({.name = "limit",
                        .help = "The most rows, or 0 for all. The API gives 200. The totals count all.",
                        .type = Parameter::Type::kInteger,
                        .usage = "--limit N"});
  parameters.push_back(
      {.name = "read_logs",
       .help = "Read the logs of at most so many runs, for their progress and hangs. The default is 24.",
       .type = Parameter::Type::kInteger,
       .maximum = kMostRunsHeard,
       .usage = "--read-logs N"});
  return parameters;
}

}  // namespace

const Operation& TopOperation() {
  static const Operation kOperation{
      .name = "top",
      .help =
          "Lists the runs that hold GPUs with their GPU use and progress, the most wasteful first; or one run's "
          "devices.",
      .parameters = TopParameters(),
      .reply_schema = R"json({"type": "object", "required": ["observed_at", "errors", "series_step", "totals", "runs"],
        "properties": {
          "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "namespace": {"type": ["string", "null"], "description": "The one that it covers. Null for all."},
          "series_step": {"type": "integer", "description": "Seconds for each value of a series."},
          "totals": {"type": "object", "required": ["runs", "gpus", "measured", "idle", "utilization"], "properties": {
            "runs": {"type": "integer"}, "gpus": {"type": "integer"},
            "measured": {"type": "integer", "description": "The GPUs whose utilization is known."},
            "idle": {"type": "integer", "description": "Those of them that do no work now."},
            "utilization": {"type": ["number", "null"]}}},
          "runs": {"type": "array", "items": {"allOf": [{"$ref": "#/components/schemas/Run"}], "type": "object",
            "required": ["gpu_use", "progress", "series"], "properties": {
              "gpu_use": {"$ref": "#/components/schemas/GpuUse"}, "progress": {"$ref": "#/components/schemas/Progress"},
              "series": {"type": "object", "required": ["utilization"],
                "properties": {"utilization": {"$ref": "#/components/schemas/Trace"}}},
              "devices": {"type": "array", "description": "With run_id: by rank.", "items": {"type": "object",
                "required": ["pod", "rank", "node", "index", "slice", "uuid", "model", "utilization", "memory_bytes",
                  "power_watts", "idle_since", "clock_mhz", "temperature_celsius", "xid", "throttled", "series"],
                "properties": {
                  "pod": {"type": "string"}, "rank": {"type": ["integer", "null"]}, "node": {"type": "string"},
                  "index": {"type": ["string", "null"]}, "slice": {"type": ["string", "null"]},
                  "uuid": {"type": ["string", "null"]}, "model": {"type": ["string", "null"]},
                  "utilization": {"type": ["number", "null"]}, "memory_bytes": {"type": ["integer", "null"]},
                  "power_watts": {"type": ["integer", "null"], "description": "Of the whole card."},
                  "idle_since": {"type": ["number", "null"], "description": "Unix seconds."},
                  "clock_mhz": {"type": ["integer", "null"]}, "temperature_celsius": {"type": ["integer", "null"]},
                  "xid": {"type": ["integer", "null"], "description": "The last that came while the pod held it."},
                  "throttled": {"type": "boolean", "description": "Well below the clock of the run's other GPUs."},
                  "series": {"type": "object", "required": ["utilization"],
                    "properties": {"utilization": {"$ref": "#/components/schemas/Trace"}}}}}},
              "ranks": {"type": "array", "description": "With run_id: each pod's devices together.", "items": {
                "type": "object", "required": ["pod", "rank", "node", "series"], "properties": {
                  "pod": {"type": "string"}, "rank": {"type": ["integer", "null"]}, "node": {"type": "string"},
                  "series": {"type": "object", "required": ["utilization", "power_watts", "memory_bytes"],
                    "properties": {"utilization": {"$ref": "#/components/schemas/Trace"},
                      "power_watts": {"$ref": "#/components/schemas/Trace"},
                      "memory_bytes": {"$ref": "#/components/schemas/Trace"}}}}}}}}}}})json",
      .handler = GetTop,
      .shows = Shows::kRunsAndLogs,
  };
  return kOperation;
}

}  // namespace runlens
