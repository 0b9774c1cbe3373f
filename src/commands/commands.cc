#include "commands/commands.h"

#include "cli/commands.h"

namespace runlens {

std::span<const Command* const> Commands() {
  static const Command* const kCommands[] = {
      &RunsCommand(),        //
      &RunCommand(),         //
      &InventoryCommand(),   //
      &WhyCommand(),         //
      &FitCommand(),         //
      &TopCommand(),         //
      &LogsCommand(),        //
      &QueuesCommand(),      //
      &NodesCommand(),       //
      &ClustersCommand(),    //
      &CheckCommand(),       //
      &WatchCommand(),       //
      &HistoryCommand(),     //
      &UsageCommand(),       //
      &MetricsCommand(),     //
      &ServeCommand(),       //
      &McpCommand(),         //
      &SnapshotCommand(),    //
      &CompletionCommand(),  //
      &ManCommand(),         //
      &VersionCommand(),     //
  };
  return kCommands;
}

}  // namespace runlens
