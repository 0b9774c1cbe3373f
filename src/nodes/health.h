#pragma once

#include <string>
#include <vector>

#include "inventory/snapshot.h"

namespace runlens {

// Whether a node's condition reports trouble. Most do when true, but "Ready" and its like do when not.
bool IsProblem(const Condition& condition);
// "DiskPressure", or "KernelReady=False".
std::string ProblemName(const Condition& condition);

// Whether a label looks like one that health checks leave, and whether its value is a failure.
bool IsHealthLabel(std::string_view key);
bool IsFailedResult(std::string_view value);

// A run, and its unfinished pods on one node.
struct Tenant {
  RunPtr run;
  std::vector<const Pod*> pods;

  // All of those pods are being deleted.
  bool is_stopping() const;
};

// By run id. DaemonSets and static pods are among them, and so is each run that shares a worker of OpenRL.
std::vector<Tenant> TenantsOf(const Node& node, const Snapshot& snapshot);

// The pods with which a run's trouble of the last day began. A pod that was preempted, drained or only outlived its
// peers is not among them.
std::vector<const RunPod*> FirstToFail(const Run& run, Time now);

}  // namespace runlens
