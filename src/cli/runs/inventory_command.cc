#include "base/text/wording.h"
#include "cli/cluster_column.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/replies.h"
#include "cli/runs/run_follower.h"
#include "cli/runs/run_list.h"
#include "operations/table.h"

namespace runlens {
namespace {

// Past this many, a table shows only what needs attention, and -o wide shows the rest.
constexpr std::size_t kRowsShown = 30;

Cell StateOf(const Json& node) {
  if (!node["ready"].boolean()) return {"not ready", Colour::kRed};
  return node["schedulable"].boolean() ? Cell("ready", Colour::kGreen) : Cell("cordoned", Colour::kYellow);
}

void TellOfHidden(std::size_t hidden, std::string_view noun, Output& out) {
  if (hidden > 0) out.Write(fmt::format("{}; -o wide lists all.\n", Count(static_cast<std::int64_t>(hidden), noun)));
}

void PrintNodes(const Json::Array& nodes, bool shows_all, Output& out) {
  Table table({"NODE", "STATE", "GPUS", "USED", "FREE", "UNUSABLE", "ACCELERATOR"});
  std::size_t hidden = 0;
  for (const Json& node : nodes) {
    const bool is_healthy =
        node["ready"].boolean() && node["schedulable"].boolean() && node["gpu_unusable"].integer() == 0;
    if (is_healthy && !shows_all && nodes.size() > kRowsShown) {
      ++hidden;
      continue;
    }
    table.Add({node["name"].string(), StateOf(node), PlainText(node["gpu_capacity"]), PlainText(node["gpu_used"]),
               PlainText(node["gpu_free"]), PlainText(node["gpu_unusable"]), node["accelerator"].string()},
              ClusterCell(node));
  }
  if (!nodes.empty()) out.Write("\n");
  if (hidden < nodes.size()) table.Print(out);
  TellOfHidden(hidden, "healthy node", out);
}

void PrintProblemPods(const Json::Array& pods, bool shows_all, Output& out) {
  if (pods.empty()) return;
  Table table({"NAMESPACE", "PROBLEM POD", "RESTARTS", "PROBLEM"});
  const std::size_t shown = shows_all ? pods.size() : std::min(pods.size(), kRowsShown);
  for (const Json& pod : std::span(pods).first(shown)) {
    table.Add({pod["namespace"].string(), pod["name"].string(), PlainText(pod["restarts"]), pod["problem"].string()},
              ClusterCell(pod));
  }
  out.Write("\n");
  table.Print(out);
  TellOfHidden(pods.size() - shown, "more problem pod", out);
}

Result<Json> PrintInventory(ByteStream& reply, std::string_view format, Output& out) {
  if (IsDocumentFormat(format)) return PrintDocument(reply, "runs", format, out);
  RunList list(format, out);
  Result<Json> rest = ReadRows(reply, "runs", [&](const Json& run) { list.Add(run); });
  if (rest && format == "csv") list.Finish(*rest, {});
  if (!rest || !list.is_table() || !(*rest)["available"].boolean()) return rest;
  const Json& cluster = (*rest)["cluster"];
  list.Finish(*rest, cluster["gpus"]);
  PrintNodes(cluster["nodes"].items(), format == "wide", out);
  PrintProblemPods(cluster["pods"].items(), format == "wide", out);
  return rest;
}

Result<ExitCode> ShowInventory(Invocation& invocation) {
  if (invocation.arguments().GetBoolean("watch")) {
    RETURN_IF_ERROR(FollowRuns(invocation));
    return ExitCode::kAnswered;
  }
  const Operation& operation = InventoryOperation();
  const Result<Reply> reply = invocation.Ask(operation, invocation.ArgumentsFor(operation.parameters));
  RETURN_IF_ERROR(reply);
  const Result<Json> rest = PrintInventory(**reply, invocation.format(), invocation.out());
  RETURN_IF_ERROR(rest);
  RETURN_IF_ERROR(CheckAvailable(*rest));
  RETURN_IF_ERROR(WarnOfErrors(*rest, invocation.out()));
  WarnIfNarrower(*rest, invocation.settings());
  return ExitCode::kAnswered;
}

}  // namespace

const Command& InventoryCommand() {
  static const Command kCommand{
      .name = "inventory",
      .help = "Show runs and the cluster together: GPUs, nodes and problem pods.",
      .options = RunListOptions(),
      .formats = AllFormats(),
      .run = ShowInventory,
  };
  return kCommand;
}

}  // namespace runlens
