#pragma once

#include "operations/operation.h"

// Each is defined in the file of its name, and has a row in table.cc.
namespace runlens {

const Operation& ClustersOperation();
const Operation& FitOperation();
const Operation& HistoryOperation();
const Operation& InventoryOperation();
const Operation& LogsOperation();
const Operation& NodesOperation();
const Operation& QueuesOperation();
const Operation& RunOperation();
const Operation& RunsOperation();
const Operation& SummaryOperation();
const Operation& TopOperation();
const Operation& UsageOperation();
const Operation& WhyOperation();

}  // namespace runlens
