#include <algorithm>
#include <set>
#include <utility>

#include "base/notice.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "cli/cluster_column.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/queues/queue_tables.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"
#include "cli/start_words.h"
#include "operations/table.h"

namespace runlens {
namespace {

constexpr std::string_view kRowsKey = "workloads";

// The run's name, which `why` takes, or else the Workload's.
std::string NameOf(const Json& row) {
  return row["run_id"].is_null() ? row["name"].string() : std::string(After(After(row["run_id"].string(), "/"), "/"));
}

Cell PlaceCell(const Json& row, bool is_estimated) {
  if (row["state"].string() == "reserved") return {"reserved", Colour::kCyan};
  return row["position"].is_null() ? "" : (is_estimated ? "~" : "") + PlainText(row["position"]);
}

void PrintWorkloads(const Json::Array& rows, bool are_running, const Json& reply, bool is_wide, Output& out) {
  const Json& queue = reply["queue"];
  const std::string_view state = are_running ? "running" : "waiting";
  const std::string where = Printable(queue["kind"].string() + " " + queue["name"].string());
  if (rows.empty()) {
    const bool is_sure = reply["errors"].items().empty();
    out.Write(fmt::format("Nothing {}is {} in {}.\n", is_sure ? "" : "that could be read ", state, where));
    return;
  }
  out.Write(fmt::format("{} {} in {}:\n", rows.size(), state, where));
  std::vector<std::string_view> headings{"NAMESPACE", "RUN", "GPUS", "PRIORITY", are_running ? "ADMITTED" : "WAITING"};
  if (!are_running) headings.insert(headings.begin(), "PLACE");
  const bool has_starts = std::ranges::any_of(rows, [](const Json& row) { return !row["expected_start"].is_null(); });
  const bool has_submitters = std::ranges::any_of(rows, [](const Json& row) { return !row["submitter"].is_null(); });
  if (has_submitters) headings.emplace_back("SUBMITTER");
  if (has_starts) headings.emplace_back("EXPECTED START");
  if (is_wide) headings.insert(headings.end(), {"SINCE", "LOCAL QUEUE", "WORKLOAD", "CAUSE"});
  if (are_running) headings.emplace_back("LIFECYCLE");
  headings.emplace_back("REASON");
  Table table(headings);
  const bool is_estimated = queue["positions_estimated"].boolean();
  for (const Json& row : rows) {
    const Json& since = row[are_running ? "admitted_at" : "waiting_since"];
    Row cells{row["namespace"].string(), NameOf(row), row["gpus"].integer() == 0 ? "" : PlainText(row["gpus"]),
              PlainText(row["priority"]), AgeOf(since, reply) + (are_running && !since.is_null() ? " ago" : "")};
    if (!are_running) cells.insert(cells.begin(), PlaceCell(row, is_estimated));
    if (has_submitters) cells.emplace_back(row["submitter"].string());
    if (has_starts) cells.emplace_back(StartInBrief(row["expected_start"], ObservedAt(reply)));
    if (is_wide) {
      cells.insert(cells.end(),
                   {PlainTime(since), row["local_queue"].string(), row["name"].string(), row["cause"].string()});
    }
    if (are_running) cells.emplace_back(row["lifecycle"].string(), ColourOfLifecycle(row["lifecycle"].string()));
    cells.emplace_back(row["summary"].string());
    table.Add(std::move(cells));
  }
  table.Print(out);
  if (are_running || !is_estimated) return;
  const std::string note = "The order is an estimate (~): " + Printable(queue["why_estimated"].string());
  out.Write(out.Paint(note, Colour::kDim) + "\n");
}

void PrintOneCluster(const Json& reply, const Arguments& arguments, bool is_wide, Output& out) {
  Json::Array running;
  Json::Array waiting;
  for (const Json& row : reply[kRowsKey].items())
    (row["state"].string() == "running" ? running : waiting).push_back(row);
  const bool only_running = arguments.GetBoolean("running");
  const bool only_pending = arguments.GetBoolean("pending");
  if (!only_running && !only_pending) {
    const Json::Array& summary = reply["summary"].items();
    for (const Json& line : summary) out.Write(Printable(line.string()) + ".\n");
    PrintQueueTables(reply, is_wide, summary.empty(), out);
    const bool has_queues = !reply["cluster_queues"].items().empty() || !reply["local_queues"].items().empty() ||
                            !reply["gang_queues"].items().empty();
    if (reply["installed"].boolean() && !has_queues) out.Write("No queues were found.\n");
  }
  if (reply["queue"].is_null()) return;
  if (only_running || !only_pending) {
    out.Write(only_running ? "" : "\n");
    PrintWorkloads(running, true, reply, is_wide, out);
  }
  if (only_pending || !only_running) {
    out.Write(only_pending && !only_running ? "" : "\n");
    PrintWorkloads(waiting, false, reply, is_wide, out);
  }
}

// Quota does not cross clusters, so each has a section of its own.
Result<Json> PrintTables(ByteStream& stream, const Arguments& arguments, bool is_wide, Output& out) {
  Json::Array rows;
  Result<Json> rest = ReadRows(stream, kRowsKey, [&](const Json& row) { rows.push_back(row); });
  RETURN_IF_ERROR(rest);
  Json::Object members = rest->members();
  members.emplace_back(kRowsKey, Json(std::move(rows)));
  const Json reply(std::move(members));
  if (!reply["clusters"].is_array()) PrintOneCluster(reply, arguments, is_wide, out);
  std::string_view separator;
  for (const Json& cluster : reply["clusters"].items()) {
    if (cluster["installed"].is_null()) continue;
    const std::string heading = fmt::format("In {}{}:", Printable(cluster["name"].string()),
                                            cluster["state"].string() == "stale" ? " (stale)" : "");
    out.Write(fmt::format("{}{}\n", std::exchange(separator, "\n"), out.Paint(heading, Colour::kBold)));
    PrintOneCluster(PartOfReply(reply, cluster), arguments, is_wide, out);
  }
  return rest;
}

void PrintWorkloadsAsCsv(const Json::Array& rows, const Json& reply, Output& out) {
  CsvPrinter csv(
      "state,position,namespace,name,local_queue,priority,gpus,run_id,lifecycle,cause,summary,admitted_at,"
      "waiting_since,position_estimated,submitter",
      out);
  for (const Json& row : rows) {
    std::vector<std::string> fields;
    for (const char* key : {"state", "position", "namespace", "name", "local_queue", "priority", "gpus", "run_id",
                            "lifecycle", "cause", "summary"}) {
      fields.push_back(PlainText(row[key]));
    }
    fields.insert(fields.end(), {PlainTime(row["admitted_at"]), PlainTime(row["waiting_since"]),
                                 row["position"].is_null() ? "" : PlainText(reply["queue"]["positions_estimated"]),
                                 row["submitter"].string()});
    csv.Add(row, std::move(fields));
  }
  csv.Finish(reply);
}

void PrintNames(const Json::Array& rows, const Json& reply, Output& out) {
  const auto print = [&](const std::string& name) { out.Write(Printable(name) + "\n"); };
  if (reply["queue"].is_null()) {
    for (const Json& queue : reply["cluster_queues"].items()) print("clusterqueue/" + queue["name"].string());
    for (const Json& queue : reply["local_queues"].items()) {
      print(fmt::format("localqueue/{}/{}", queue["namespace"].string(), queue["name"].string()));
    }
    for (const Json& queue : reply["gang_queues"].items())
      print(queue["scheduler"].string() + "/" + queue["name"].string());
  }
  std::set<std::string_view> printed;
  for (const Json& row : rows) {
    const std::string& id = row["run_id"].string();
    if (!id.empty() && printed.insert(id).second) print(id);
  }
}

Result<Json> PrintPlain(ByteStream& reply, std::string_view format, Output& out) {
  Json::Array rows;
  Result<Json> rest = ReadRows(reply, kRowsKey, [&](const Json& row) { rows.push_back(row); });
  RETURN_IF_ERROR(rest);
  if (format == "name") {
    PrintNames(rows, *rest, out);
  } else if ((*rest)["queue"].is_null()) {
    PrintQueuesAsCsv(*rest, out);
  } else {
    PrintWorkloadsAsCsv(rows, *rest, out);
  }
  if (!(*rest)["installed"].boolean()) {
    for (const Json& line : (*rest)["summary"].items()) Warn(line.string());
  }
  return rest;
}

Result<Json> PrintQueues(ByteStream& reply, Invocation& invocation) {
  const std::string_view format = invocation.format();
  if (IsDocumentFormat(format)) return PrintDocument(reply, kRowsKey, format, invocation.out());
  if (format == "csv" || format == "name") return PrintPlain(reply, format, invocation.out());
  return PrintTables(reply, invocation.arguments(), format == "wide", invocation.out());
}

Result<ExitCode> ShowQueues(Invocation& invocation) {
  Arguments arguments = invocation.ArgumentsFor(QueuesOperation().parameters);
  if (arguments.Get("name").empty() && (arguments.Has("running") || arguments.Has("pending"))) {
    return Fail(Code::kInvalid, "--running and --pending need a queue's name, as in: runlens queues NAME --pending");
  }
  arguments.Add("limit", "0");
  const Result<Reply> reply = invocation.Ask(QueuesOperation(), arguments);
  RETURN_IF_ERROR(reply);
  const Result<Json> rest = PrintQueues(**reply, invocation);
  RETURN_IF_ERROR(rest);
  RETURN_IF_ERROR(WarnOfErrors(*rest, invocation.out()));
  return ExitCode::kAnswered;
}

}  // namespace

const Command& QueuesCommand() {
  static const Command kCommand{
      .name = "queues",
      .help = "Show each queue's quota, usage and borrowing. With a name, list its running and pending workloads.",
      .options = OptionsOf(QueuesOperation().parameters),
      .formats = AllFormats(),
      .run = ShowQueues,
  };
  return kCommand;
}

}  // namespace runlens
