#include <algorithm>
#include <array>

#include "base/notice.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/logs/log_printer.h"
#include "cli/logs/remote_logs.h"
#include "logs/sweeps/merged_readers.h"
#include "operations/logs/log_question.h"
#include "operations/multikueue/follow.h"
#include "operations/services.h"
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
Result<std::unique_ptr<LogReader>> OpenInCluster(Services& services, const Request& request, std::string& run_name) {
  const Result<RunHolder> holder = FollowToWorker(LogsOperation(), services, request);
  RETURN_IF_ERROR(holder);
  const Result<LogQuestion> question =
      ResolveLogQuestion(*holder->services, {.arguments = holder->arguments, .stop = request.stop});
  RETURN_IF_ERROR(question);
  if (question->run != nullptr) run_name = question->run->name.str();
  return ReadLogLines(*holder->services, *question, request.arguments);
}

Result<std::unique_ptr<LogReader>> OpenReader(Invocation& invocation, std::string& run_name) {
  const Result<Arguments> arguments = CheckArguments(LogParameters(), QuestionOf(invocation));
  RETURN_IF_ERROR(arguments);
  RETURN_IF_ERROR(CheckLogSubject(*arguments));
  const std::stop_token stop = arguments->GetBoolean("follow") ? invocation.CatchSignals() : std::stop_token();
  if (invocation.is_remote()) {
    const std::string_view wanted = arguments->Get("run_id");
    run_name = wanted.substr(wanted.rfind('/') + 1);
    return ReadRemoteLogs([&](const Arguments& asked) { return invocation.Ask(LogsOperation(), asked); }, *arguments,
                          stop);
  }
  const Result<std::vector<Services*>> clusters = invocation.clusters();
  RETURN_IF_ERROR(clusters);
  std::vector<ClusterReader> readers;
  for (Services* services : *clusters) {
    Result<std::unique_ptr<LogReader>> reader =
        OpenInCluster(*services, {.arguments = *arguments, .stop = stop}, run_name);
    RETURN_IF_ERROR(reader);
    readers.push_back({services->name, *std::move(reader)});
  }
  return MergeReaders(std::move(readers), arguments->GetBoolean("follow"), arguments->GetInteger("tail"));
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
  if (has_said_anything) return ExitCode::kAnswered;
  const std::string_view whose = arguments.Has("selector") ? "these runs" : "this run";
  Notice(IsNarrowed(arguments) ? "no line matches" : fmt::format("the log store has no lines of {}", whose));
  return ExitCode::kAnswered;
}

}  // namespace

const Command& LogsCommand() {
  static const Command kCommand{
      .name = "logs",
      .help = "Print what the pods of a run, or of all runs with some labels, printed, merged in time order.",
      .options = OptionsOf(LogParameters(), {{"timestamps", "--timestamps", "", "Start each line with its time.",
                                              Option::Takes::kNothing}}),
      .formats = {"table", "wide", "raw", "json", "yaml", "csv"},
      .works_from_history = true,
      .run = ShowLogs,
  };
  return kCommand;
}

}  // namespace runlens
