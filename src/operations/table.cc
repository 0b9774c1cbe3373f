#include "operations/table.h"

namespace runlens {

std::span<const Operation* const> Operations() {
  static const Operation* const kOperations[] = {
      &InventoryOperation(),  //
      &SummaryOperation(),    //
      &RunsOperation(),       //
      &RunOperation(),        //
      &WhyOperation(),        //
      &FitOperation(),        //
      &TopOperation(),        //
      &LogsOperation(),       //
      &NodesOperation(),      //
      &QueuesOperation(),     //
      &HistoryOperation(),    //
      &UsageOperation(),      //
      &ClustersOperation(),   //
  };
  return kOperations;
}

}  // namespace runlens
