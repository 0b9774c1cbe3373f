#pragma once

#include <functional>
#include <map>
#include <span>
#include <thread>
#include <vector>
#include "cluster/cluster.h"
#include "cluster/explain.h"

namespace runlens {

// Reaches the whole verdict on each active run in turn, and has rows show its cause. However many runs there are, it
// reads only a few logs a second: a round then takes longer.
class ActivityChecker {
 public:
  using Listener = std::function<void(const Explained&)>;

  // `listener` is called on its own thread, for each run that has or had a cause. `cluster` must outlive it.
  ActivityChecker(Cluster& cluster, Listener listener);

 private:
  void Work(const std::stop_token& stop);
  // The longest overdue first.
  std::vector<RunPtr> FindDue();
  // Returns how many logs it read.
  std::size_t Check(std::span<const RunPtr> runs, const std::stop_token& stop);

  Cluster* cluster_;
  Listener listener_;
  std::map<RunKey, Time> due_at_;
  std::jthread worker_;
};

}  // namespace runlens
