#include "base/json/yaml.h"
#include "base/notice.h"
#include "base/text/strings.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"
#include "cli/top/top_printer.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {
namespace {

constexpr Duration kTopInterval = 15s;  // Exporters refresh their values every 30 s.
constexpr std::string_view kClearScreen = "\x1b[H\x1b[2J";

Result<Reply> AskTop(Invocation& invocation) {
  Arguments arguments = invocation.ArgumentsFor(TopOperation().parameters);
  if (!arguments.Has("limit")) arguments.Add("limit", "0");
  return invocation.Ask(TopOperation(), arguments);
}

Result<void> ShowTopOnce(Invocation& invocation, bool is_watching) {
  const Result<Reply> reply = AskTop(invocation);
  RETURN_IF_ERROR(reply);
  const std::string_view format = invocation.format();
  Output& out = invocation.out();
  const bool is_one_document = IsDocumentFormat(format) && !is_watching;
  const Result<Json> top = is_one_document ? PrintDocument(**reply, "runs", format, out) : ReadReply(**reply);
  RETURN_IF_ERROR(top);
  if (IsDocumentFormat(format)) {
    if (is_watching) out.Write(format == "json" ? top->Dump() + "\n" : "---\n" + ToYaml(*top));
  } else {
    if (is_watching && out.is_terminal()) out.Write(kClearScreen);
    PrintTop(*top, invocation.arguments().Has("run_id"), format, out);
  }
  if (!invocation.arguments().Has("run_id")) WarnIfNarrower(*top, invocation.settings());
  return WarnOfErrors(*top, out);
}

Result<void> WatchTop(Invocation& invocation) {
  const Result<Duration> interval =
      invocation.arguments().Has("interval") ? ParseDuration(invocation.arguments().Get("interval")) : kTopInterval;
  if (!interval || *interval < 1s) return Fail(Code::kInvalid, "--interval must be a duration of 1s or more");
  const std::stop_token stop = invocation.CatchSignals();
  if (!invocation.is_remote()) {
    const Result<Fleet*> fleet = invocation.fleet();
    RETURN_IF_ERROR(fleet);
    if ((*fleet)->first().cluster.IsRecorded()) return ShowTopOnce(invocation, true);
    const std::string_view run = invocation.arguments().Get("run_id");
    (*fleet)->StartWatching(Split(run, '/').size() > 2 ? Before(run, "/") : "", RunKinds());
    if (!(*fleet)->AwaitFirstRead(stop)) return {};
  }
  bool is_first = true;
  do {
    const Result<void> shown = ShowTopOnce(invocation, true);
    if (stop.stop_requested()) break;
    if (!shown && (is_first || !IsRetryable(shown.error().code))) return shown;
    if (!shown) Warn(shown.error().message);
    is_first = false;
  } while (SleepFor(*interval, stop));
  return {};
}

Result<ExitCode> ShowTop(Invocation& invocation) {
  RETURN_IF_ERROR(invocation.arguments().GetBoolean("watch") ? WatchTop(invocation) : ShowTopOnce(invocation, false));
  return ExitCode::kAnswered;
}

}  // namespace

const Command& TopCommand() {
  static const Command kCommand{
      .name = "top",
      .help = "Show each run's GPU use and progress, the most wasteful first. With a name, show that run's devices.",
      .options = OptionsOf(TopOperation().parameters,
                           {{"watch", "-w,--watch", "", "Keep refreshing the table.", Option::Takes::kNothing},
                            {"interval", "--interval", "DURATION", "How often -w refreshes. The default is 15s."}}),
      .formats = AllFormats(),
      .run = ShowTop,
  };
  return kCommand;
}

}  // namespace runlens
