#include "operations/known_namespaces.h"

#include <algorithm>

#include "operations/cluster.h"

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
  const auto add = [&](const RunPtr& run) {
    if (run != nullptr) present_.emplace(run->system, run->ns);
    return true;
  };
  const bool has_same_objects =
      version_ > 0 && std::max(snapshot.VersionOf(Kind::kNamespace), snapshot.VersionOf(Kind::kLocalQueue)) <= version_;
  const auto changed = version_ > 0 ? snapshot.RunsChangedSince(version_) : std::nullopt;
  if (changed && snapshot.VersionOf(Kind::kNamespace) <= version_) {
    for (const std::string& id : *changed) add(snapshot.FindRunById(id));
  } else {
    present_.clear();
    snapshot.ForEachRun(add);
  }
  if (!changed || !has_same_objects) {
    snapshot.ForEachObject(Kind::kNamespace, [&](const Object& space) { present_.emplace(space.system, space.name); });
    snapshot.ForEachObject(Kind::kLocalQueue, [&](const Object& queue) { present_.emplace(queue.system, queue.ns); });
  }
  version_ = snapshot.version();
}

}  // namespace runlens
