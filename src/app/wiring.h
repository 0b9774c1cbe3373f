#pragma once

#include "cli/command.h"
#include "cli/invocation.h"

namespace runlens {

// Whom `command` asks, by its settings. Nothing is opened or contacted until it does ask.
Result<Invocation::Wiring> Wire(const Command& command, const Arguments& settings);

}  // namespace runlens
