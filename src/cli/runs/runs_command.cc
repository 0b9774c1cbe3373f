#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/replies.h"
#include "cli/runs/run_follower.h"
#include "cli/runs/run_list.h"
#include "operations/table.h"

namespace runlens {
namespace {

Result<Json> PrintRuns(ByteStream& reply, std::string_view format, Output& out) {
  if (IsDocumentFormat(format)) return PrintDocument(reply, "runs", format, out);
  RunList list(format, out);
  Result<Json> rest = ReadRows(reply, "runs", [&](const Json& run) { list.Add(run); });
  if (rest) list.Finish(*rest, (*rest)["gpus"]);
  return rest;
}

Result<ExitCode> ShowRuns(Invocation& invocation) {
  if (invocation.arguments().GetBoolean("watch")) {
    RETURN_IF_ERROR(FollowRuns(invocation));
    return ExitCode::kAnswered;
  }
  Arguments arguments = invocation.ArgumentsFor(RunsOperation().parameters);
  arguments.Add("limit", "0");
  if (invocation.format() == "wide") arguments.Add("pods", "true");
  const Result<Reply> reply = invocation.Ask(RunsOperation(), arguments);
  RETURN_IF_ERROR(reply);
  const Result<Json> rest = PrintRuns(**reply, invocation.format(), invocation.out());
  RETURN_IF_ERROR(rest);
  RETURN_IF_ERROR(WarnOfErrors(*rest, invocation.out()));
  WarnIfNarrower(*rest, invocation.settings());
  return ExitCode::kAnswered;
}

}  // namespace

const Command& RunsCommand() {
  static const Command kCommand{
      .name = "runs",
      .help = "List runs, troubled ones first and each with its reason. The default command.",
      .options = RunListOptions(),
      .formats = AllFormats(),
      .run = ShowRuns,
  };
  return kCommand;
}

}  // namespace runlens
