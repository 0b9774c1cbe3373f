#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "inventory/snapshot.h"

namespace runlens {

// Keeps the objects, their indexes and the runs joined from them. A change costs its run, not the cluster.
// Thread-safe.
class Inventory {
 public:
  Inventory();
  Inventory(const Inventory&) = delete;
  Inventory& operator=(const Inventory&) = delete;
  ~Inventory();

  // Readers see all of `batches` or none. With no batches it still updates the runs that time alone changes,
  // such as one whose node has now been unready for too long. Returns whether anything changed.
  bool Apply(std::vector<Batch> batches, Time now);
  // Gives its tables the size that they would come to as objects come and go, so that a server's memory does not
  // rise in steps long after its start.
  void MakeRoomForChurn();
  Snapshot TakeSnapshot(Time now) const;

 private:
  std::unique_ptr<InventoryState> state_;
  mutable std::shared_mutex mutex_;
  // Everybody passes this first. Without it, readers that overlap would keep the writer out for ever.
  mutable std::mutex turnstile_;
};

}  // namespace runlens
