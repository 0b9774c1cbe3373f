#pragma once

#include <string>
#include <vector>

#include <span>
#include "cli/command.h"

namespace runlens {

// Runs one command line, without the program's own name, and reports any error on standard error.
ExitCode RunProgram(std::span<const Command* const> commands, std::vector<std::string> words);

}  // namespace runlens
