#pragma once

#include "inventory/snapshot.h"
#include "model/verdict.h"
#include "queues/queue_order.h"

namespace runlens {

// Says why runs are as they are. Pure: no I/O, and the time is the snapshot's. It remembers what several runs
// share, such as a queue's order, and so must not outlive its snapshot. Not thread-safe.
class Diagnoser {
 public:
  explicit Diagnoser(const Snapshot& snapshot) : snapshot_(&snapshot), queue_order_(snapshot) {}

  // The cause and the reason for a row of a table.
  Verdict Brief(const Run& run);

  QueueOrder& queue_order() { return queue_order_; }

 private:
  const Snapshot* snapshot_;
  QueueOrder queue_order_;
};

}  // namespace runlens
