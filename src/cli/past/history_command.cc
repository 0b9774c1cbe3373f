#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cli/cluster_column.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/past/past_notes.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"
#include "operations/table.h"

namespace runlens {
namespace {

Time FirstMoment(const Json& run, std::string_view event) {
  for (const Json& moment : run["timeline"].items()) {
    if (moment["event"].string() == event) return FromUnixSeconds(moment["at"].integer());
  }
  return {};
}

// Null while one of them goes on.
Json EndOfPods(const Json& run) {
  Json last;
  for (const Json& pod : run["pods"].items()) {
    if (pod["ended_at"].is_null() && !pod["placed_at"].is_null()) return {};
    if (pod["ended_at"].number() > last.number()) last = pod["ended_at"];
  }
  return last;
}

// From its first start to its end, or to that of its last pod. Empty if it never started.
std::string ElapsedCell(const Json& run, Time now) {
  const Time started_at = FirstMoment(run, "started");
  if (!IsSet(started_at)) return "";
  for (const char* end : {"completed_at", "pods_ended_at", "deleted_at"}) {
    if (!run[end].is_null()) return FormatAge(FromUnixSeconds(run[end].integer()) - started_at);
  }
  return FormatAge(now - started_at);
}

Row HistoryRow(const Json& run, Time now, bool is_wide) {
  const std::string& lifecycle = run["lifecycle"].string();
  const std::string created = PlainTime(run["created_at"]);
  const std::int64_t gpus = run["gpus"]["requested"].integer();
  Row row{run["namespace"].string(),
          run["name"].string(),
          {lifecycle, ColourOfLifecycle(lifecycle)},
          is_wide || created.empty() ? created : created.substr(5, 5) + " " + created.substr(11, 5),
          ElapsedCell(run, now),
          gpus == 0 ? "" : std::to_string(gpus),
          NodesCell(run["nodes"])};
  if (is_wide) {
    row.insert(row.end(), {run["kind"].string(), QueueCell(run["queue"]), run["submitter"].string(),
                           run["cause"].string(), PlainTime(run["deleted_at"]), run["uid"].string()});
  }
  row.emplace_back(run["summary"].string(), lifecycle == "ended" ? Colour::kDim : Colour::kNone);
  return row;
}

Result<Json> PrintHistoryTable(ByteStream& reply, bool is_wide, Output& out) {
  std::vector<std::string_view> headings{"NAMESPACE", "NAME", "LIFECYCLE", "CREATED (UTC)", "ELAPSED", "GPUS", "NODES"};
  if (is_wide) headings.insert(headings.end(), {"KIND", "QUEUE", "SUBMITTER", "CAUSE", "DELETED", "UID"});
  headings.emplace_back("REASON");
  Json::Array runs;
  Result<Json> rest = ReadRows(reply, "runs", [&](const Json& run) {
    Json::Object kept = run.members();
    std::erase_if(kept, [](const auto& member) { return member.first == "pods" || member.first == "why"; });
    kept.emplace_back("pods_ended_at", EndOfPods(run));
    runs.emplace_back(std::move(kept));
  });
  RETURN_IF_ERROR(rest);
  const Time now = ObservedAt(*rest);
  Table table(headings);
  for (const Json& run : runs) table.Add(HistoryRow(run, now, is_wide), ClusterCell(run));
  if (!runs.empty()) table.Print(out);
  const auto deleted = std::ranges::count_if(runs, [](const Json& run) { return !run["deleted_at"].is_null(); });
  out.Write(fmt::format("{}{}{}.{}\n", runs.empty() ? "No runs" : Count(std::ssize(runs), "run"), InNamespaceOf(*rest),
                        deleted == 0 ? "" : fmt::format(", {} deleted", deleted),
                        (*rest)["next_cursor"].is_null() ? "" : " There are older ones: see --until and --limit."));
  if (const Json& since = (*rest)["recorded_since"]; runs.empty() && !since.is_null())
    out.Write(fmt::format("Those that were deleted before {} are not recorded.\n", PlainTime(since)));
  return rest;
}

Result<Json> PrintHistoryCsv(ByteStream& reply, Output& out) {
  CsvPrinter csv(
      "run_id,uid,namespace,kind,name,lifecycle,final,cause,gpus_requested,local_queue,cluster_queue,nodes,created_at,"
      "started_at,completed_at,deleted_at,summary,submitter,error",
      out);
  Result<Json> rest = ReadRows(reply, "runs", [&](const Json& run) {
    const Time started_at = FirstMoment(run, "started");
    csv.Add(run,
            {run["run_id"].string(), run["uid"].string(), run["namespace"].string(), run["kind"].string(),
             run["name"].string(), run["lifecycle"].string(), PlainText(run["final"]), run["cause"].string(),
             PlainText(run["gpus"]["requested"]), run["queue"]["local"].string(), run["queue"]["cluster"].string(),
             Join(StringsOf(run["nodes"]), " "), PlainTime(run["created_at"]),
             IsSet(started_at) ? FormatRfc3339(started_at) : "", PlainTime(run["completed_at"]),
             PlainTime(run["deleted_at"]), run["summary"].string(), run["submitter"].string(), run["error"].string()});
  });
  if (rest) csv.Finish(*rest);
  return rest;
}

Result<Json> PrintHistory(ByteStream& reply, std::string_view format, Output& out) {
  if (IsDocumentFormat(format)) return PrintDocument(reply, "runs", format, out);
  if (format == "csv") return PrintHistoryCsv(reply, out);
  if (format != "name") return PrintHistoryTable(reply, format == "wide", out);
  return ReadRows(reply, "runs", [&](const Json& run) { out.Write(Printable(run["run_id"].string()) + "\n"); });
}

Result<ExitCode> ShowHistory(Invocation& invocation) {
  Arguments arguments = invocation.ArgumentsFor(HistoryOperation().parameters);
  const std::string_view format = invocation.format();
  if (!arguments.Has("limit") && format != "table" && format != "wide") arguments.Add("limit", "0");
  const Result<Reply> reply = invocation.Ask(HistoryOperation(), arguments);
  RETURN_IF_ERROR(reply);
  const Result<Json> rest = PrintHistory(**reply, format, invocation.out());
  RETURN_IF_ERROR(rest);
  RETURN_IF_ERROR(WarnOfErrorsAndGaps(*rest, invocation.out()));
  WarnIfNarrower(*rest, invocation.settings());
  return ExitCode::kAnswered;
}

}  // namespace

const Command& HistoryCommand() {
  static const Command kCommand{
      .name = "history",
      .help = "List past runs, deleted ones too: where they ran and how they ended.",
      .options = OptionsOf(HistoryOperation().parameters),
      .formats = AllFormats(),
      .works_from_history = true,
      .run = ShowHistory,
  };
  return kCommand;
}

}  // namespace runlens
