#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

#include "cluster/run_cursor.h"
#include "inventory/visibility.h"

namespace runlens {

class Cluster;

// The namespaces that hold anything to see. Kubernetes cannot say where a user has a right, so each has to be asked
// about. Thread-safe once it is wired.
class KnownNamespaces {
 public:
  // Called every few seconds at most, with no snapshot held, so it can block.
  using More = std::function<std::vector<SystemNamespace>()>;

  explicit KnownNamespaces(const Cluster& cluster) : cluster_(&cluster) {}

  void Add(More more) { more_ = std::move(more); }
  // Takes a snapshot.
  std::set<SystemNamespace> Get();

 private:
  void CatchUp(const Snapshot& snapshot);

  const Cluster* cluster_;
  More more_;

  std::mutex mutex_;
  std::set<SystemNamespace> present_;
  RunCursor cursor_;
  std::vector<SystemNamespace> others_;
  std::chrono::steady_clock::time_point next_more_at_;
};

}  // namespace runlens
