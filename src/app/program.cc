#include "app/program.h"

#include <algorithm>
#include <utility>

#include "app/settings.h"
#include "app/wiring.h"
#include "base/notice.h"
#include "base/text/strings.h"
#include "cli/command_line.h"
#include "model/submitter.h"

namespace runlens {
namespace {

// A format from a variable or the file is a preference, and applies only to the commands that have it.
Result<std::string_view> ChooseFormat(const CommandLine& line, const Arguments& settings) {
  const Command& command = *line.command;
  const std::string_view wanted = settings.Get("output");
  const auto found = std::ranges::find(command.formats, wanted);
  if (found != command.formats.end()) return *found;
  if (wanted.empty() || (!line.shared.Has("output") && std::ranges::count(AllFormats(), wanted) > 0)) {
    return command.formats.empty() ? "" : command.formats.front();
  }
  if (command.formats.empty()) return Fail(Code::kInvalid, "{} has no output formats", command.name);
  return Fail(Code::kInvalid, "{} has no format \"{}\"; use one of {}", command.name, wanted,
              Join(command.formats, ", "));
}

Result<ExitCode> PrintText(std::string_view text) {
  Output out;
  out.Write(text);
  RETURN_IF_ERROR(out.Flush());
  return ExitCode::kAnswered;
}

Result<ExitCode> RunCommandLine(std::span<const Command* const> commands, std::vector<std::string> words) {
  Result<CommandLine> line = ParseCommandLine({commands, SettingOptions}, std::move(words));
  RETURN_IF_ERROR(line);
  if (!line->help.empty()) return PrintText(line->help);
  const Result<Arguments> settings = ResolveSettings(line->shared);
  RETURN_IF_ERROR(settings);
  const Result<std::string_view> format = ChooseFormat(*line, *settings);
  RETURN_IF_ERROR(format);
  PreferSubmitterKeys(settings->GetAll("submitter-key"));
  Result<Invocation::Wiring> wiring = Wire(*line->command, *settings);
  RETURN_IF_ERROR(wiring);
  Invocation invocation(std::move(line->arguments), *settings, *format, *std::move(wiring));
  Result<ExitCode> outcome = line->command->run(invocation);
  const Result<void> flushed = invocation.out().Flush();
  if (outcome) RETURN_IF_ERROR(flushed);
  return outcome;
}

}  // namespace

ExitCode RunProgram(std::span<const Command* const> commands, std::vector<std::string> words) {
  const Result<ExitCode> outcome = RunCommandLine(commands, std::move(words));
  if (outcome) return *outcome;
  Notice(outcome.error().message);
  return ExitCodeOf(outcome.error());
}

}  // namespace runlens
