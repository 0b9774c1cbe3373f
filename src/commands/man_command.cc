#include "app/settings.h"
#include "cli/invocation.h"
#include "cli/man_page.h"
#include "commands/commands.h"

namespace runlens {
namespace {

Result<ExitCode> PrintManPage(Invocation& invocation) {
  invocation.out().Write(ManPage({Commands(), SettingOptions}, RUNLENS_VERSION));
  return ExitCode::kAnswered;
}

}  // namespace

const Command& ManCommand() {
  static const Command kCommand{
      .name = "man", .help = "Print the man page. Read it with: runlens man | man -l -", .run = PrintManPage};
  return kCommand;
}

}  // namespace runlens
