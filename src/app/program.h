#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace runlens {

// Runs one command line, without the program's own name, and reports any error on standard error.
ExitCode RunProgram(std::vector<std::string> words);

}  // namespace runlens
