#include "base/text/safe_text.h"
#include "cli/cluster_column.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/replies.h"
#include "cli/runs/why_printer.h"
#include "cli/table.h"
#include "operations/runs/sweep.h"
#include "operations/table.h"

namespace runlens {
namespace {

void PrintOneRun(const Json& why, const Arguments& settings, std::string_view format, Output& out) {
  if (format == "table" || format == "wide") PrintWhy(why, settings, format == "wide", out);
  if (format == "name") out.Write(Printable(why["run_id"].string()) + "\n");
  if (format != "csv") return;
  CsvPrinter("run_id,lifecycle,final,cause,culprit_kind,culprit,summary", out)
      .Add(why, {why["run_id"].string(), why["lifecycle"].string(), PlainText(why["final"]), why["cause"].string(),
                 why["culprit"]["kind"].string(), why["culprit"]["name"].string(), why["summary"].string()});
}

void PrintManyRuns(const Json& sweep, const Arguments& settings, std::string_view format, Output& out) {
  if (format == "table" || format == "wide") PrintSweep(sweep, settings, format == "wide", out);
  CsvPrinter csv("run_id,lifecycle,cause,pattern,group", out);
  for (const Json& group : sweep["groups"].items()) {
    for (const std::string& id : StringsOf(group["run_ids"])) {
      if (format == "name") out.Write(Printable(id) + "\n");
      if (format == "csv")
        csv.Add(group, {id, group["lifecycle"].string(), group["cause"].string(), group["pattern"].string(),
                        group["summary"].string()});
    }
  }
  if (format == "csv") csv.Finish(sweep);
}

Result<ExitCode> ShowWhy(Invocation& invocation) {
  const bool is_sweep = ChoosesSweep(invocation.arguments());
  if (!is_sweep && !invocation.arguments().Has("run_id"))
    return Fail(Code::kInvalid, "why needs a RUN, or -l SELECTOR for several");
  const Result<Reply> reply = invocation.Ask(WhyOperation(), invocation.ArgumentsFor(WhyOperation().parameters));
  RETURN_IF_ERROR(reply);
  const std::string_view format = invocation.format();
  Output& out = invocation.out();
  const Result<Json> why = IsDocumentFormat(format)
                               ? PrintDocument(**reply, is_sweep ? "groups" : "evidence", format, out)
                               : ReadReply(**reply);
  RETURN_IF_ERROR(why);
  (is_sweep ? PrintManyRuns : PrintOneRun)(*why, invocation.settings(), format, out);
  RETURN_IF_ERROR(WarnOfErrors(*why, out));
  // As for a name that no run has.
  return is_sweep && (*why)["total"].integer() == 0 ? ExitCode::kBadUsage : ExitCode::kAnswered;
}

}  // namespace

const Command& WhyCommand() {
  static const Command kCommand{
      .name = "why",
      .help = "Say why a run waits or failed: the culprit, the evidence and what to do. With -l, for a whole sweep.",
      .options = OptionsOf(WhyOperation().parameters),
      .formats = AllFormats(),
      .works_from_history = true,
      .run = ShowWhy,
  };
  return kCommand;
}

}  // namespace runlens
