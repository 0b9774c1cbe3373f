#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <vector>

#include "clients/kubernetes/client.h"
#include "model/batch.h"

namespace runlens {

// Without etcd an API server goes on serving lists and watches from its cache, so nothing in them shows the outage.
// This passes batches on, and reports each complete collection as stale for as long as etcd is down.
class StorageMonitor {
 public:
  StorageMonitor(const KubernetesClient& client, std::function<void(Batch)> on_batch);

  // Thread-safe.
  void PassOn(Batch batch);
  // Asks the server about its etcd, if anything has been read, and returns whether it is down. For one thread.
  bool Check(const std::stop_token& stop);

 private:
  void Report(Batch batch) const;

  const KubernetesClient* client_;
  std::function<void(Batch)> on_batch_;
  std::mutex mutex_;
  std::vector<Coverage> reported_;  // The last of each collection, as its reader gave it.
  bool is_down_ = false;
  Time last_up_at_;
};

}  // namespace runlens
