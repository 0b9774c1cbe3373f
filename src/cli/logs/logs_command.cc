#include <algorithm>
#include <array>

#include "base/notice.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/logs/log_printer.h"
#include "cli/logs/remote_logs.h"
#include "operations/logs/log_question.h"
#include "operations/table.h"

namespace runlens {
namespace {

Arguments QuestionOf(const Invocation& invocation) {
  const Arguments given = invocation.ArgumentsFor(LogParameters());
  Arguments::Values values = given.values();
  std::erase(values, Arguments::Values::value_type("tail", "-1"));  // kubectl's way to say "all".
  values.emplace_back("stream", "true");
  return Arguments(std::move(values));
}

// A local reader hands over records as they are, which is several times faster than going through the route's JSON.
Result<std::unique_ptr<LogReader>> OpenReader(Invocation& invocation, std::string& run_name) {
  const Result<Arguments> arguments = CheckArguments(LogParameters(), QuestionOf(invocation));
  RETURN_IF_ERROR(arguments);
  const std::stop_token stop = arguments->GetBoolean("follow") ? invocation.CatchSignals() : std::stop_token();
  if (invocation.is_remote()) {
    const std::string_view wanted = arguments->Get("run_id");
    run_name = wanted.substr(wanted.rfind('/') + 1);
    return ReadRemoteLogs([&](const Arguments& asked) { return invocation.Ask(LogsOperation(), asked); }, *arguments,
                          stop);
  }
  const Result<Services*> services = invocation.services();
  RETURN_IF_ERROR(services);
  const Result<LogQuestion> question = ResolveLogQuestion(**services, {.arguments = *arguments, .stop = stop});
  RETURN_IF_ERROR(question);
  run_name = question->run->name.str();
  return ReadLogLines(**services, *question, *arguments);
}

bool IsNarrowed(const Arguments& arguments) {
  return std::ranges::any_of(std::array{"q", "severity", "since", "until", "container", "rank", "previous"},
                             [&](const char* name) { return arguments.Has(name); });
}

Result<ExitCode> ShowLogs(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  LogPrinter::Options options{.format = invocation.format(), .timestamps = arguments.GetBoolean("timestamps")};
  const Result<std::unique_ptr<LogReader>> reader = OpenReader(invocation, options.run_name);
  RETURN_IF_ERROR(reader);
  LogPrinter printer(std::move(options), invocation.out());
  bool has_said_anything = arguments.Get("tail") == "0";
  while (true) {
    const Result<std::optional<LogBatch>> batch = (*reader)->Next();
    if (!batch && batch.error().code == Code::kCancelled) return ExitCode::kAnswered;
    // Whatever the store's reason, the question was sound.
    if (!batch) return Fail(Code::kUnavailable, "{}", batch.error().message);
    if (!*batch) break;
    printer.Print((*batch)->records);
    RETURN_IF_ERROR(invocation.out().Flush());
    for (const std::string& problem : (*batch)->problems) Warn(problem);
    has_said_anything = has_said_anything || !(*batch)->records.empty() || !(*batch)->problems.empty();
  }
  if (!has_said_anything) Notice(IsNarrowed(arguments) ? "no line matches" : "the log store has no lines of this run");
  return ExitCode::kAnswered;
}

}  // namespace

const Command& LogsCommand() {
  static const Command kCommand{
      .name = "logs",
      .help = "Print what a run's pods printed, merged in time order.",
      .options = OptionsOf(LogParameters(), {{"timestamps", "--timestamps", "", "Start each line with its time.",
                                              Option::Takes::kNothing}}),
      .formats = {"table", "wide", "raw", "json", "yaml", "csv"},
      .works_from_history = true,
      .run = ShowLogs,
  };
  return kCommand;
}

}  // namespace runlens
