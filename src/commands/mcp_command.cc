#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "app/settings.h"
#include "base/io/files.h"
#include "base/notice.h"
#include "cli/invocation.h"
#include "commands/commands.h"
#include "mcp/line_server.h"
#include "operations/fleet/invoke_fleet.h"

namespace runlens {
namespace {

// Each call opens the sources afresh, as a command would. So nothing is stale after a laptop's sleep or a new login,
// and an idle agent costs the cluster no watches.
Asker AskerOfOneCall(const Invocation& invocation, const std::stop_token& stop) {
  return [&invocation, stop, fleet = std::shared_ptr<Fleet>()](const Operation& operation,
                                                               Arguments arguments) mutable -> Result<Reply> {
    const Arguments defaults = invocation.ArgumentsFor(operation.parameters);
    for (const auto& [name, value] : defaults.values()) {
      if (!arguments.Has(name)) arguments.Add(name, value);
    }
    if (invocation.is_remote()) return invocation.wiring().remote->Ask(operation, arguments, stop);
    if (fleet == nullptr) {
      Result<std::shared_ptr<Fleet>> opened = invocation.wiring().make_fleet();
      RETURN_IF_ERROR(opened);
      fleet = *std::move(opened);
    }
    return Invoke(operation, *fleet, {.arguments = std::move(arguments), .stop = stop});
  };
}

bool CanBeReadOnce(std::string_view path) {
  std::error_code ignored;
  return path == "-" || path == "/dev/stdin" || std::filesystem::is_other(path, ignored);
}

Result<ExitCode> RunMcp(Invocation& invocation) {
  const Result<std::size_t> max_bytes = McpMaxBytesSetting(invocation.settings());
  RETURN_IF_ERROR(max_bytes);
  if (std::ranges::any_of(invocation.settings().GetAll("from"), CanBeReadOnce)) {
    return Fail(Code::kInvalid, "mcp reads --from again for each call, so it needs a file or a folder, not a pipe");
  }
  // A wrong setting shows now. This contacts nothing.
  if (!invocation.is_remote()) RETURN_IF_ERROR(invocation.wiring().make_fleet());
  const Result<std::unique_ptr<ByteStream>> input = OpenFile("-");
  if (!input) return Wrap(input.error(), "standard input");
  if (isatty(STDIN_FILENO) == 1) Notice("waiting for an MCP client on standard input; Ctrl-D ends it");
  const auto make_asker = [&](const std::stop_token& stop) { return AskerOfOneCall(invocation, stop); };
  RETURN_IF_ERROR(ServeMcpLines(**input, STDOUT_FILENO, make_asker, *max_bytes));
  return ExitCode::kAnswered;
}

}  // namespace

const Command& McpCommand() {
  static const Command kCommand{
      .name = "mcp",
      .help = "Answer an agent over the Model Context Protocol, on standard input and output.",
      .defaults_to_all_namespaces = true,
      .run = RunMcp};
  return kCommand;
}

}  // namespace runlens
