#pragma once

#include <string>
#include <string_view>

#include "cli/command_line.h"

namespace runlens {

// runlens(1), in roff.
std::string ManPage(const Program& program, std::string_view version);

}  // namespace runlens
