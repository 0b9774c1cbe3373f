#include <algorithm>

#include "base/text/safe_text.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/replies.h"
#include "cli/table.h"
#include "operations/table.h"

namespace runlens {
namespace {

bool IsWell(const Json& cluster) {
  return cluster["state"].string() == "ok" || cluster["state"].string() == "duplicate";
}

void PrintClusters(const Json::Array& clusters, std::string_view format, Output& out) {
  Table table({"CLUSTER", "STATE", "REASON"});
  if (format == "csv") out.Write("name,state,error\n");
  for (const Json& cluster : clusters) {
    const std::string& name = cluster["name"].string();
    const std::string& state = cluster["state"].string();
    if (format == "name") out.Write(Printable(name) + "\n");
    if (format == "csv") out.Write(CsvLine({name, state, cluster["error"].string()}));
    table.Add({name, {state, IsWell(cluster) ? Colour::kGreen : Colour::kRed}, cluster["error"].string()});
  }
  if (format == "table" || format == "wide") table.Print(out);
}

Result<ExitCode> ShowClusters(Invocation& invocation) {
  const Result<Json> reply =
      invocation.Ask(ClustersOperation(), {}).and_then([](const Reply& stream) { return ReadReply(*stream); });
  RETURN_IF_ERROR(reply);
  const Json::Array& clusters = (*reply)["clusters"].items();
  if (IsDocumentFormat(invocation.format())) {
    RETURN_IF_ERROR(PrintDocument(*StreamOf(reply->Dump()), "clusters", invocation.format(), invocation.out()));
  } else {
    PrintClusters(clusters, invocation.format(), invocation.out());
  }
  return std::ranges::all_of(clusters, IsWell) ? ExitCode::kAnswered : ExitCode::kNoAnswer;
}

}  // namespace

const Command& ClustersCommand() {
  static const Command kCommand{
      .name = "clusters",
      .help = "Say which of the contexts answer. Exits 4 if one does not.",
      .formats = AllFormats(),
      .run = ShowClusters,
  };
  return kCommand;
}

}  // namespace runlens
