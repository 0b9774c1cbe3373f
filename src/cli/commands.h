#pragma once

#include "cli/command.h"

// Each is defined in <name>_command.cc, and has a row in commands/commands.cc.
namespace runlens {

const Command& CheckCommand();
const Command& ClustersCommand();
const Command& FitCommand();
const Command& HistoryCommand();
const Command& InventoryCommand();
const Command& LogsCommand();
const Command& NodesCommand();
const Command& QueuesCommand();
const Command& RunCommand();
const Command& RunsCommand();
const Command& TopCommand();
const Command& UsageCommand();
const Command& WatchCommand();
const Command& WhyCommand();

}  // namespace runlens
