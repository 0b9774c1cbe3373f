#include "cli/invocation.h"
#include "commands/commands.h"

namespace runlens {
namespace {

Result<ExitCode> ShowVersion(Invocation& invocation) {
  invocation.out().Write(invocation.format() == "json" ? "{\"version\":\"" RUNLENS_VERSION "\"}\n"
                                                       : "runlens " RUNLENS_VERSION "\n");
  return ExitCode::kAnswered;
}

}  // namespace

const Command& VersionCommand() {
  static const Command kCommand{
      .name = "version", .help = "Print the version.", .formats = {"table", "json"}, .run = ShowVersion};
  return kCommand;
}

}  // namespace runlens
