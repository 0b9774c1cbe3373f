#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <utility>

#include "sources/kubernetes/discovery.h"
#include "sources/kubernetes/source.h"
#include "sources/kubernetes/targets.h"

namespace runlens {

// Calls `on_synced` once, when as many have arrived as were expected. Thread-safe.
class FirstReports {
 public:
  explicit FirstReports(std::function<void()> on_synced) : on_synced_(std::move(on_synced)) {}

  void Expect() { ++missing_; }
  void Arrive() {
    if (--missing_ == 0 && !synced_.exchange(true) && on_synced_) on_synced_();
  }

 private:
  std::function<void()> on_synced_;
  std::atomic<int> missing_ = 0;
  std::atomic<bool> synced_ = false;
};

// What the followers of one Watch share. It all outlives them.
struct Following {
  const KubernetesClient* client;
  Discovery* discovery;
  const KubernetesSourceOptions* options;
  const SourceRequest* request;
  FirstReports* first_reports;
};

// Starts the list-and-watch loop for `target`, which runs until the thread is asked to stop.
//
// The collection is reported stale as soon as its watch breaks. It is complete again only on proof: a fresh list,
// or a bookmark behind the events that were missed.
std::jthread StartFollower(const Following& shared, Target target);

}  // namespace runlens
