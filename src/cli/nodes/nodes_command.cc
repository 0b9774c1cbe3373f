#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cli/cluster_column.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/nodes/node_detail.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"
#include "cli/table.h"
#include "operations/table.h"

namespace runlens {
namespace {

constexpr std::size_t kMostRunsNamed = 3;
constexpr std::string_view kPlainColumns[] = {"name",         "ready",    "schedulable", "accelerator",
                                              "gpu_capacity", "gpu_used", "gpu_free",    "gpu_missing"};

std::vector<std::string> RunsOf(const Json& node, std::string_view key, bool marks_stopping = true) {
  std::vector<std::string> runs;
  for (const Json& run : node["runs"].items()) {
    runs.push_back(run[key].string() + (marks_stopping && run["stopping"].boolean() ? " (stopping)" : ""));
  }
  return runs;
}

std::vector<std::string> CsvRow(const Json& node) {
  std::vector<std::string> fields;
  for (const std::string_view column : kPlainColumns) fields.push_back(PlainText(node[column]));
  for (const std::vector<std::string>& list :
       {StringsOf(node["problems"]), StringsOf(node["taints"]), PairsOf(node["health_labels"]),
        RunsOf(node, "run_id", /*marks_stopping=*/false)}) {
    fields.push_back(Join(list, "; "));
  }
  return fields;
}

// The results alone, without the times and counts that checks leave beside them.
std::string HealthResults(const Json& node) {
  std::vector<std::string> results;
  for (const auto& [key, value] : node["health_labels"].members()) {
    if (!ParseInteger(value.string()) && std::ranges::count(results, value.string()) == 0) {
      results.push_back(value.string());
    }
  }
  return Join(results, ",");
}

Row TableRow(const Json& node, bool is_wide) {
  const auto gpus = [&](std::string_view key) -> std::string {
    if (node["gpu_capacity"].integer() == 0) return "";
    return node[key].is_null() ? "?" : PlainText(node[key]);
  };
  std::vector<std::string> problems = StringsOf(node["problems"]);
  std::erase(problems, "NotReady");
  const std::vector<std::string> taints = StringsOf(node["taints"]);
  const std::string taint_count = taints.empty() ? "" : std::to_string(taints.size());
  std::string runs = is_wide ? Join(RunsOf(node, "run_id"), ",") : ListInWords(RunsOf(node, "name"), kMostRunsNamed);
  if (node["gpu_used"].is_null()) runs += runs.empty() ? "?" : ", ?";  // Some pods were not read.
  Colour colour = node["schedulable"].boolean() ? Colour::kNone : Colour::kYellow;
  if (!node["ready"].boolean()) colour = Colour::kRed;
  return {node["name"].string(),
          Cell(NodeStatus(node), colour),
          node["accelerator"].string(),
          gpus("gpu_capacity"),
          gpus("gpu_used"),
          gpus("gpu_free"),
          is_wide ? Join(taints, ",") : taint_count,
          is_wide ? Join(PairsOf(node["health_labels"]), ",") : HealthResults(node),
          Cell(Join(problems, "; "), problems.empty() ? Colour::kNone : Colour::kRed),
          runs};
}

Result<Json> PrintTable(ByteStream& reply, bool is_wide, Output& out) {
  std::vector<std::pair<Row, std::optional<Cell>>> troubled;
  std::vector<std::pair<Row, std::optional<Cell>>> others;
  Result<Json> rest = ReadRows(reply, "nodes", [&](const Json& node) {
    (node["problems"].items().empty() ? others : troubled).emplace_back(TableRow(node, is_wide), ClusterCell(node));
  });
  RETURN_IF_ERROR(rest);
  const std::int64_t count = std::ssize(troubled) + std::ssize(others);
  Table table({"NAME", "STATUS", "ACCELERATOR", "GPUS", "USED", "FREE", "TAINTS", "CHECKS", "PROBLEMS", "RUNS"});
  for (auto& [row, cluster] : troubled) table.Add(std::move(row), std::move(cluster));
  for (auto& [row, cluster] : others) table.Add(std::move(row), std::move(cluster));
  if (count > 0) table.Print(out);
  out.Write(fmt::format("{}, {} with problems.", Count(count, "node"), troubled.size()));
  if (const Json& gpus = (*rest)["gpus"]; gpus["capacity"].integer() > 0 && !gpus["used"].is_null()) {
    out.Write(fmt::format(" The {} GPUs: {} of {} used, {} free, {} unusable.",
                          (*rest)["clusters"].is_array() ? "clusters'" : "cluster's", gpus["used"].integer(),
                          gpus["capacity"].integer(), gpus["free"].integer(), gpus["unusable"].integer()));
    out.Write(QualifyGpus(gpus));
  }
  out.Write("\n");
  return rest;
}

Result<Json> PrintNodes(ByteStream& reply, Invocation& invocation) {
  const std::string_view format = invocation.format();
  Output& out = invocation.out();
  if (IsDocumentFormat(format)) return PrintDocument(reply, "nodes", format, out);
  if (format == "name") {
    return ReadRows(reply, "nodes", [&](const Json& node) { out.Write(Printable(node["name"].string()) + "\n"); });
  }
  if (format == "csv") {
    CsvPrinter csv(Join(kPlainColumns, ",") + ",problems,taints,health_labels,runs", out);
    Result<Json> rest = ReadRows(reply, "nodes", [&](const Json& node) { csv.Add(node, CsvRow(node)); });
    if (rest) csv.Finish(*rest);
    return rest;
  }
  if (invocation.arguments().Get("name").empty()) return PrintTable(reply, format == "wide", out);
  Result<Json> whole = ReadReply(reply);
  RETURN_IF_ERROR(whole);
  const Time now = ObservedAt(*whole);
  for (const Json& node : (*whole)["nodes"].items()) {
    if (const std::optional<Cell> cluster = ClusterCell(node))
      out.Write(out.Paint("In " + cluster->text + ":", Colour::kBold) + "\n");
    PrintNodeDetail(node, (*whole)["gpus"], now, out);
  }
  return whole;
}

Result<ExitCode> ShowNodes(Invocation& invocation) {
  Arguments arguments = invocation.ArgumentsFor(NodesOperation().parameters);
  arguments.Add("limit", "0");
  const Result<Json> rest = invocation.Ask(NodesOperation(), arguments).and_then([&](const Reply& reply) {
    return PrintNodes(*reply, invocation);
  });
  RETURN_IF_ERROR(rest);
  RETURN_IF_ERROR(WarnOfErrors(*rest, invocation.out()));
  return ExitCode::kAnswered;
}

}  // namespace

const Command& NodesCommand() {
  static const Command kCommand{
      .name = "nodes",
      .help = "Show each node's health, GPUs and runs. With a name, show that node in full and what a drain would do.",
      .options = OptionsOf(NodesOperation().parameters),
      .formats = AllFormats(),
      .run = ShowNodes,
  };
  return kCommand;
}

}  // namespace runlens
