#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <vector>

#include "admission/outlook.h"

namespace runlens {

// The outlooks of the cohort trees that were asked about last. Each serves from one snapshot to the next until one of
// its own queues or Workloads changes, so the runs of a long line do not each pay for all of it. Thread-safe.
class KeptOutlooks {
 public:
  // Calls `use` with the outlook of the tree that `cluster_queue` is in, which no other thread has meanwhile.
  // Nothing that is made from it may outlive the call.
  void Use(const Text& cluster_queue, const Snapshot& snapshot, const std::function<void(Outlook&)>& use);

 private:
  struct Kept {
    Kept(QueueSystem read, const Snapshot& snapshot);

    QueueSystem system;
    std::vector<ObjectPtr> objects;  // While they live, no other object can take the address of one.
    Time expires_at = Time::max();   // When the first back-off ends.
    Outlook outlook;
  };

  // Takes out the one for that tree, if it is still right.
  std::list<Kept> Take(QueueSystem system);

  std::mutex mutex_;
  std::list<Kept> kept_;  // The last used first.
};

}  // namespace runlens
