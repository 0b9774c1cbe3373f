#pragma once

#include <span>

#include "cli/command.h"

namespace runlens {

// In the order of the help. The first is the default.
std::span<const Command* const> Commands();

// These need more of the program than cli/ can see. Each is defined in <name>_command.cc.
const Command& CompletionCommand();
const Command& ManCommand();
const Command& McpCommand();
const Command& MetricsCommand();
const Command& ServeCommand();
const Command& SnapshotCommand();
const Command& VersionCommand();

}  // namespace runlens
