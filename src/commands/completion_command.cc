#include "cli/invocation.h"
#include "commands/commands.h"
#include "commands/completion.h"

namespace runlens {
namespace {

Result<ExitCode> PrintCompletionScript(Invocation& invocation) {
  const std::string_view shell = invocation.arguments().Get("shell");
  const std::optional<std::string_view> script = CompletionScripts().Find(fmt::format("runlens.{}", shell));
  if (!script) return Fail(Code::kInvalid, "there is no completion for \"{}\"; use one of bash, zsh, fish", shell);
  invocation.out().Write(*script);
  return ExitCode::kAnswered;
}

}  // namespace

const Command& CompletionCommand() {
  static const Command kCommand{.name = "completion",
                                .help = "Print a shell's script for completing commands, flags and run names.",
                                .options = {{"shell", "", "SHELL", "bash, zsh or fish.", Option::Takes::kOne, true}},
                                .run = PrintCompletionScript};
  return kCommand;
}

}  // namespace runlens
