#include "sources/kubernetes/storage_monitor.h"

#include <algorithm>
#include <utility>

namespace runlens {
namespace {

bool IsComplete(const Coverage& coverage) { return coverage.state == Coverage::State::kComplete; }

}  // namespace

StorageMonitor::StorageMonitor(const KubernetesClient& client, std::function<void(Batch)> on_batch)
    : client_(&client), on_batch_(std::move(on_batch)) {}

void StorageMonitor::PassOn(Batch batch) {
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(reported_, batch.coverage.collection, &Coverage::collection);
  (known == reported_.end() ? reported_.emplace_back() : *known) = batch.coverage;
  Report(std::move(batch));
}

bool StorageMonitor::Check(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (std::ranges::none_of(reported_, IsComplete)) return is_down_;
  lock.unlock();
  const Time asked_at = SystemNow();
  StorageHealth health = client_->CheckStorage(stop);
  // The server gives etcd only two seconds, which a busy one misses now and then.
  if (health == StorageHealth::kDown && !is_down_) health = client_->CheckStorage(stop);
  lock.lock();
  if (health == StorageHealth::kUp) last_up_at_ = asked_at;
  if (health == StorageHealth::kUnknown || is_down_ == (health == StorageHealth::kDown)) return is_down_;
  is_down_ = !is_down_;
  for (const Coverage& coverage : reported_) {
    if (IsComplete(coverage)) Report({.coverage = coverage});
  }
  return is_down_;
}

void StorageMonitor::Report(Batch batch) const {
  if (is_down_ && IsComplete(batch.coverage)) {
    batch.coverage.state = Coverage::State::kStale;
    batch.coverage.since = last_up_at_;
    batch.coverage.error = {Code::kUnavailable, "etcd is down, and the API server answers from its cache"};
  }
  on_batch_(std::move(batch));
}

}  // namespace runlens
