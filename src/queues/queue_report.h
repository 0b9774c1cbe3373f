#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "queues/queue_order.h"
#include "queues/quota_tree.h"

// How cohorts and queues stand. Reports own what they hold, and so can outlive the snapshot.
namespace runlens {

struct QuotaReport {
  FlavorResource of;
  Amount nominal = 0;  // For a cohort, this and `used` are totals over all that is in it.
  Amount used = 0;
  Amount borrowed = 0;
  // Kueue lends from a pool. This is its share of what others took, in proportion to what it has idle and may lend.
  Amount lent = 0;
  Amount available = 0;  // Zero while the queue admits nothing.
  std::optional<Amount> borrowing_limit;
  std::optional<Amount> lending_limit;
};

// From the Workloads where all of them were read, and otherwise from the queue's status.
struct QueueLoad {
  std::int64_t running = 0;
  std::int64_t reserved = 0;  // They hold quota, and wait for admission checks.
  std::int64_t pending = 0;
  Time oldest_wait;  // Since when; not set if nobody waits, or if that is not known.
};

struct QueueReport {
  Text ns;  // Of a LocalQueue.
  Text name;
  Text parent;  // The cohort; for a LocalQueue, its ClusterQueue.
  // "active", "stopped", "draining", "inactive", or "unknown" until Kueue has said. Empty for a cohort.
  std::string_view state;
  Text message;  // Why it is not active.
  Text strategy;
  QueueLoad load;
  std::vector<QuotaReport> quotas;  // Accelerators first. A LocalQueue's have only `used`.

  bool is_cohort() const { return state.empty(); }
};

// `root` and all below it, each cohort before its members.
std::vector<QueueReport> ReportTree(const QuotaNode& root, const Snapshot& snapshot, QueueOrder& order);
QueueReport ReportLocalQueue(const LocalQueue& queue, const Snapshot& snapshot, QueueOrder& order);

}  // namespace runlens
