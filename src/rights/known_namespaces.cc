#include "rights/known_namespaces.h"

#include <algorithm>

#include "cluster/cluster.h"

namespace runlens {

std::set<SystemNamespace> KnownNamespaces::Get() {
  std::unique_lock lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now(); more_ && now >= next_more_at_) {
    lock.unlock();
    std::vector<SystemNamespace> others = more_();
    lock.lock();
    others_ = std::move(others);
    next_more_at_ = now + 5s;
  }
  CatchUp(cluster_->TakeSnapshot());
  std::set<SystemNamespace> places = present_;
  places.insert(others_.begin(), others_.end());
  return places;
}

// A namespace whose last run has gone stays until the next full pass, which costs only a review.
void KnownNamespaces::CatchUp(const Snapshot& snapshot) {
  const std::uint64_t since = cursor_.version();
  if (snapshot.VersionOf(Kind::kNamespace) > since) cursor_ = {};
  const auto [ids, is_whole] = cursor_.Advance(snapshot);
  if (is_whole) present_.clear();
  for (const std::string& id : ids) {
    if (const RunPtr run = snapshot.FindRunById(id)) present_.emplace(run->system, run->ns);
  }
  if (is_whole || snapshot.VersionOf(Kind::kLocalQueue) > since) {
    snapshot.ForEachObject(Kind::kNamespace, [&](const Object& space) { present_.emplace(space.system, space.name); });
    snapshot.ForEachObject(Kind::kLocalQueue, [&](const Object& queue) { present_.emplace(queue.system, queue.ns); });
  }
}

}  // namespace runlens
