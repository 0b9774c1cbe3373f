#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"

namespace runlens {

// "-l, --selector SELECTOR"
std::string Spelling(const Option& option);
// "runlens why RUN [FLAGS]"
std::string UsageOf(const Command& command);

std::string ProgramHelp(const Program& program);
std::string CommandHelp(const Command& command, const std::vector<Option>& shared_options);

}  // namespace runlens
