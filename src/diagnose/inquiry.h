#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "diagnose/logs/logs_wanted.h"
#include "diagnose/waiting/kueue/topology_room.h"
#include "model/verdict.h"
#include "nodes/fit.h"
#include "queues/queue_order.h"
#include "queues/quota_tree.h"

namespace runlens {

// What the runs of one snapshot share, each worked out at its first use.
class Surroundings {
 public:
  explicit Surroundings(const Snapshot& snapshot) : snapshot_(&snapshot), order_(snapshot) {}

  QueueOrder& order() { return order_; }
  QuotaTree& quota() { return quota_ ? *quota_ : quota_.emplace(*snapshot_); }
  // For the domains that these node labels make.
  TopologyRoom& RoomIn(const std::vector<Text>& labels);
  // In order.
  const std::vector<std::string_view>& LocalQueuesIn(const Text& ns);

 private:
  const Snapshot* snapshot_;
  QueueOrder order_;
  std::optional<QuotaTree> quota_;
  std::map<std::vector<Text>, TopologyRoom> rooms_;
  std::optional<std::map<Text, std::vector<std::string_view>>> local_queues_;
};

// What a rule is given.
struct Inquiry {
  const Run& run;
  const Snapshot& snapshot;
  Surroundings& surroundings;
  // Null when only the cause and the reason are wanted, and a rule can stop there.
  const LogReadings* logs = nullptr;
  std::vector<LogWish> wishes;

  bool is_brief() const { return logs == nullptr; }
  // Null if it has not been read; it is then wished for.
  const LogReading* Read(const LogWish& wish);
};

}  // namespace runlens
