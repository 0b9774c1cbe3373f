#pragma once

#include <map>
#include <optional>
#include <vector>
#include "inventory/snapshot.h"
#include "model/gang.h"
#include "model/run.h"

namespace runlens {

// Whether a waiting run could be held by a gang scheduler, and so is worth the reading of PodGroups.
bool MayWaitAsGang(const Run& run);

// In the unit of a GangQuota.
double InQuotaUnits(std::string_view resource, Amount amount);
// What the pods of `run` that are on nodes take of `resource`, in that unit.
double HeldBy(const Run& run, std::string_view resource);

struct GangQueueName {
  GangScheduler scheduler = GangScheduler::kOther;
  Text name;

  auto operator<=>(const GangQueueName&) const = default;
};

// Which PodGroup and queue of Volcano or KAI each run is in. Must not outlive its snapshot.
class GangIndex {
 public:
  explicit GangIndex(const Snapshot& snapshot);

  // Of several, one whose pods wait. Null if it has none, or none that was read.
  const Gang* GangOf(const Run& run) const;
  // The unfinished pods that name it, in any run. The first call visits every pod.
  std::int64_t CountMembers(const Gang& gang);
  // Nothing unless one of the two schedules it.
  std::optional<GangQueueName> QueueOf(const Run& run) const;

  const GangQueue* Find(const GangQueueName& name) const;
  // Whether a queue's absence is evidence.
  bool HasAllQueuesOf(GangScheduler scheduler) const;
  // The queue, then those above it. Empty if it was not read.
  std::vector<const GangQueue*> PathOf(const GangQueueName& name) const;
  bool HasChildren(const GangQueue& queue) const;
  const std::map<GangQueueName, const GangQueue*>& queues() const { return queues_; }

  // What Volcano has promised to groups in or below `queue` that it has let in and not yet placed.
  double PromisedIn(const GangQueue& queue, std::string_view resource) const;
  // The runs in or below a queue that wait or hold nodes, newest first. The first call visits every run.
  const std::vector<RunPtr>& RunsIn(const GangQueueName& name);

 private:
  const Snapshot* snapshot_;
  std::map<std::pair<Text, Text>, const Gang*> by_name_;
  std::map<Text, const Gang*> by_owner_;
  std::map<GangQueueName, const GangQueue*> queues_;
  std::map<const GangQueue*, Resources> promised_;
  std::optional<std::map<std::pair<Text, Text>, std::int64_t>> members_;
  std::optional<std::map<GangQueueName, std::vector<RunPtr>>> runs_;
};

}  // namespace runlens
