#pragma once

#include "cluster/cluster.h"
#include "diagnose/diagnoser.h"

namespace runlens {

// The causes and reasons of many runs: from their objects, or from their logs where a server has read those. It sees
// all of `snapshot`, and must not outlive it.
class BriefDiagnoser {
 public:
  BriefDiagnoser(Cluster& cluster, const Snapshot& snapshot)
      : diagnoses_(&cluster.diagnoses()), whole_(snapshot.Whole()), diagnoser_(whole_) {}
  BriefDiagnoser(const BriefDiagnoser&) = delete;
  BriefDiagnoser& operator=(const BriefDiagnoser&) = delete;

  Verdict VerdictOn(const Run& run);
  Cause CauseOf(const Run& run);
  // Empty if it has none.
  Text ClusterQueueOf(const Run& run);
  const Snapshot& whole() const { return whole_; }
  QueueOrder& queue_order() { return diagnoser_.queue_order(); }

 private:
  const Diagnoses* diagnoses_;
  Snapshot whole_;
  Diagnoser diagnoser_;
};

}  // namespace runlens
