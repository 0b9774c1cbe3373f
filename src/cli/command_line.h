#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"

namespace runlens {

struct Program {
  std::span<const Command* const> commands;  // The first is the default.
  // The flags that every command takes, and those of the settings that only this one has.
  std::function<std::vector<Option>(const Command&)> shared_options;
};

struct CommandLine {
  const Command* command = nullptr;
  Arguments arguments;  // The command's own.
  Arguments shared;
  std::string help;  // Not empty if help was asked for.
};

std::vector<Option> AllOptionsOf(const Program& program, const Command& command);
// Takes the command's name out of `words`. Null if there is none.
Result<const Command*> TakeCommand(const Program& program, std::vector<std::string>& words);

// Flags can stand before or after the command's name. `words` leaves out the program's own name.
Result<CommandLine> ParseCommandLine(const Program& program, std::vector<std::string> words);

}  // namespace runlens
