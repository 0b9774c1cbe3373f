#include "operations/table.h"

namespace runlens {

std::span<const Operation* const> Operations() {
  static const Operation* const kOperations[] = {
      &InventoryOperation(),  //
      &SummaryOperation(),    //
      &RunsOperation(),       //
      &RunOperation(),        //
      &WhyOperation(),        //
      &LogsOperation(),       //
      &NodesOperation(),      //
      &QueuesOperation(),     //
      &HistoryOperation(),    //
      &UsageOperation(),      //
  };
  return kOperations;
}

}  // namespace runlens
