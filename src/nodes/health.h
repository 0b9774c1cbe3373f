#pragma once

#include <map>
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
};

// By run id. DaemonSets and static pods are among them, and so is each run that shares a worker of OpenRL.
std::vector<Tenant> TenantsOf(const Node& node, const Snapshot& snapshot);

// Finds the runs whose trouble began on a node. Must not outlive its snapshot.
class FailedRuns {
 public:
  explicit FailedRuns(const Snapshot& snapshot) : snapshot_(&snapshot) {}

  // By id, from the last day. Runs that one CronJob started count as one, and a pod that was preempted, drained or
  // only outlived its peers does not count.
  std::vector<RunPtr> On(const Node& node);

 private:
  const std::vector<const Pod*>& FirstToFail(const Run& run);

  const Snapshot* snapshot_;
  std::map<const Run*, std::vector<const Pod*>> first_to_fail_;
};

}  // namespace runlens
