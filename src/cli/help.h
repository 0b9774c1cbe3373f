#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"

namespace runlens {

std::string ProgramHelp(const Program& program);
std::string CommandHelp(const Command& command, const std::vector<Option>& shared_options);

}  // namespace runlens
